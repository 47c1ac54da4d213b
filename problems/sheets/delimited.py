"""The rows of a CSV or TSV file."""

import csv
import re
from collections.abc import Generator, Iterable, Iterator
from itertools import dropwhile, islice

from problems.sheets.cells import Record
from problems.sheets.decoding import open_text

_DELIMITERS = "\t;,|"  # in order of preference
_SAMPLE_LINES = 60
_SAMPLE_WIDTH = 2000


def detect_delimiter(content: bytes, encoding: str | None, source: str) -> str:
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    with open_text(content, encoding, source) as text:
        below_title = dropwhile(set(_DELIMITERS + '"').isdisjoint, text)
        lines = islice(filter(str.strip, below_title), _SAMPLE_LINES)
        sample = "\n".join(line[:_SAMPLE_WIDTH].rstrip("\n") for line in lines)
    sample = sample.replace("\0", "")
    dialects = {delimiter: SimpleDialect(delimiter, '"', "") for delimiter in _DELIMITERS}
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(
        sample, list(dialects.values())
    )
    # Labels are free text, so rows of even length (P) count for more than familiar cells (T).
    best = max(dialects.values(), key=lambda each: scores[each].P * (2 + (scores[each].T or 0)))
    return str(best.delimiter)


def delimited_records(
    content: bytes, encoding: str | None, delimiter: str, source: str
) -> Iterator[Record]:
    with open_text(content, encoding, source) as text:
        spans_lines = yield from _records(text, delimiter, source, strict=False)
    # A quote left open swallows the rows below it. Only a strict reading shows that, and it
    # refuses harmless spaces after a closing quote, so it is kept for files that need it.
    if spans_lines:
        padding = re.compile(f'" +(?={re.escape(delimiter)}|$)')
        with open_text(content, encoding, source) as text:
            tight = (padding.sub('"', line) for line in text)
            for _ in _records(tight, delimiter, source, strict=True):
                pass


def _records(
    lines: Iterable[str], delimiter: str, source: str, strict: bool
) -> Generator[Record, None, bool]:
    """Returns whether some cell has a line break in it."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line, spans_lines = 1, False
    try:
        for cells in reader:
            yield Record(line, cells)
            spans_lines |= reader.line_num > line
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"{source}, line {line}: a quote is not closed, or a cell is too long ({error})"
        ) from None
    return spans_lines
