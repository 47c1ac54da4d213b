"""Files whose columns have types: Parquet, Feather, SPSS, Stata, SAS and ARFF."""

import base64
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import attrs
import numpy as np

from problems.sheets.columns import Declared, LabelCells, typed_labels
from problems.sheets.decoding import decode, lines_of
from problems.sheets.sheet import Sheet
from problems.sheets.sources.frames import frame_sheet
from problems.sheets.sources.statistical import statistical_sheet

MAX_CELLS = 500_000_000
_SIGNATURE_BYTES = 2**16  # ARFF may open with long comments
_PACKAGES: dict[str | None, str] = {"arff": "liac-arff"}
_ARFF_DATE = re.compile(r"""(?i)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*""")
_ARFF_WEIGHT = re.compile(r"(?<=[,\s])\{\s*([0-9.eE+-]+)\s*\}$")


class Format(NamedTuple):
    name: str
    signature: bytes
    """A pattern for the start of the file."""
    load: Callable[[bytes, str | None, str], Sheet]
    """From the content, the encoding if the user gave one, and the path."""


def typed_format(content: bytes) -> Format | None:
    start = content[:_SIGNATURE_BYTES]
    return next((each for each in _FORMATS if re.match(each.signature, start)), None)


def typed_sheet(content: bytes, kind: Format, encoding: str | None, source: str) -> Sheet:
    try:
        return kind.load(content, encoding, source)
    except ModuleNotFoundError as error:
        raise ValueError(
            f"{source} is {kind.name} file, and reading it needs a library: "
            f"pip install {_PACKAGES.get(error.name, error.name)}"
        ) from None
    except Exception as error:  # each library has errors of its own
        raise ValueError(f"{source} is {kind.name} file that cannot be read: {error}") from None


def _parquet(content: bytes, _: str | None, source: str) -> Sheet:
    import pyarrow as pa
    from pyarrow import parquet

    file = parquet.ParquetFile(pa.BufferReader(content))
    if file.metadata.num_rows * file.metadata.num_columns > MAX_CELLS:
        raise ValueError(f"it has more than the limit of {MAX_CELLS:,} cells")
    table = file.read()
    if saved := (file.metadata.metadata or {}).get(b"ARROW:schema"):
        table = _with_categories(table, pa.ipc.read_schema(pa.py_buffer(base64.b64decode(saved))))
    return frame_sheet(_without_index(table), source=source)


def _with_categories(table: Any, saved: Any) -> Any:
    """Arrow restores only the categories that are text, though the saved schema has them all."""
    import pyarrow as pa
    import pyarrow.compute as pc

    for place, (field, column) in enumerate(zip(saved, table.columns, strict=True)):
        if pa.types.is_dictionary(field.type) and not pa.types.is_dictionary(column.type):
            values = column.drop_null().unique().sort()
            codes = pc.index_in(column, values).combine_chunks()
            coded = pa.DictionaryArray.from_arrays(codes, values, ordered=field.type.ordered)
            table = table.set_column(place, field.name, coded)
    return table


def _feather(content: bytes, _: str | None, source: str) -> Sheet:
    import pyarrow as pa

    return frame_sheet(_without_index(pa.ipc.open_file(content).read_all()), source=source)


def _without_index(table: Any) -> Any:
    """Pandas saves its index as columns. A frame's index is not read, so nor are these."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    return table.drop_columns([name for name in index if isinstance(name, str)])


def _arff(content: bytes, encoding: str | None, source: str) -> Sheet:
    """The library knows neither dates nor the weight at the end of a row."""
    import arff

    lines, weights = [], []
    for line in map(str.strip, lines_of(decode(content, encoding, "it")[0])):
        if line.startswith("@"):
            lines.append(re.sub(r"\s", " ", _ARFF_DATE.sub(r"\1string", line), count=1))
        elif line and not line.startswith("%"):
            weight = _ARFF_WEIGHT.search(line)
            weights.append(float(weight[1]) if weight else 1.0)
            lines.append(line[: weight.start()].rstrip().removesuffix(",") if weight else line)
        else:
            lines.append("")  # so that errors name the right line
    data = arff.load(lines, encode_nominal=True)
    cells = zip(*data["data"], strict=True) if data["data"] else [()] * len(data["attributes"])
    columns = {
        name: _nominal(values, kind) if isinstance(kind, list) else values
        for (name, kind), values in zip(data["attributes"], cells, strict=True)
    }
    if set(weights) <= {1}:
        return frame_sheet(columns, source=source)
    sheet = frame_sheet({**columns, "{weight}": weights}, source=source)
    return attrs.evolve(sheet, weights="{weight}")


def _nominal(codes: tuple[int | None, ...], states: list[str]) -> LabelCells:
    positions = np.array([len(states) if code is None else code for code in codes], np.int32)
    return typed_labels([*states, None], positions, Declared.CATEGORIES).take(slice(None))


def _from_r(*_: Any) -> Sheet:
    raise ValueError("save the table from R with write.csv or arrow::write_parquet")


_FORMATS = [
    Format("a Parquet", rb"PAR1\x15", _parquet),
    Format("a Feather", rb"ARROW1\0", _feather),
    Format("an SPSS", rb"\$FL[23]", partial(statistical_sheet, "sav")),
    Format(
        "a Stata", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0", partial(statistical_sheet, "dta")
    ),
    Format("a SAS", rb"\0{12}\xc2\xea\x81\x60", partial(statistical_sheet, "sas7bdat")),
    Format("a SAS transport", rb"HEADER RECORD\*{7}LIB", partial(statistical_sheet, "xport")),
    Format("an ARFF", rb"(?i)(\xef\xbb\xbf)?(\s|%[^\r\n]*+)*+@relation\s", _arff),
    Format("an R", rb"RD[AXB][23]\n|X\n\0\0\0[\x02\x03]", _from_r),
]
