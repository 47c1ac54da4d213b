"""The rows of a CSV or TSV file."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from problems.sheets.cells import Record
from problems.sheets.decoding import open_text

_DELIMITERS = "\t;,"  # a tie goes to the one that is rarest in ordinary text
_SAMPLE_LINES = 60
_SAMPLE_WIDTH = 2000


def detect_delimiter(content: bytes, encoding: str | None, source: str) -> str:
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    with open_text(content, encoding, source) as text:
        lines = islice(filter(str.strip, text), _SAMPLE_LINES)
        sample = "\n".join(line[:_SAMPLE_WIDTH].rstrip("\n") for line in lines)
    sample = sample.replace("\0", "")
    dialects = {delimiter: SimpleDialect(delimiter, '"', "") for delimiter in _DELIMITERS}
    scores = ConsistencyDetector().compute_consistency_scores(sample, list(dialects.values()))
    return max(dialects, key=lambda delimiter: scores[dialects[delimiter]].Q or 0)


def delimited_records(
    content: bytes, encoding: str | None, delimiter: str, source: str
) -> Iterator[Record]:
    with open_text(content, encoding, source) as text:
        spans_lines, record = False, Record(0, [])
        for count, record in enumerate(_records(text, delimiter, source, strict=False), 1):
            spans_lines = record.line > count
            yield record
    # A quote left open swallows the rows below it. Only a strict reading shows that, and it
    # refuses harmless spaces after a closing quote, so it is kept for files that need it.
    if spans_lines or "\n" in "".join(record.cells).rstrip("\n"):
        padding = re.compile(f'" +(?={re.escape(delimiter)}|$)')
        with open_text(content, encoding, source) as text:
            tight = (padding.sub('"', line) for line in text)
            for _ in _records(tight, delimiter, source, strict=True):
                pass


def _records(lines: Iterable[str], delimiter: str, source: str, strict: bool) -> Iterator[Record]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield Record(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{source}, line {line}: a quote is not closed ({error})") from None
