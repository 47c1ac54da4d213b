"""Files of SPSS, Stata and SAS, and the labels that they give their values."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from problems.sheets.cells import as_text
from problems.sheets.columns import Declared, LabelCells, Numbering, typed_labels
from problems.sheets.decision import Decision, counted, listed
from problems.sheets.sheet import Sheet
from problems.sheets.sources.frames import frame_sheet

_RATING_POINTS = 11
_AMOUNT = re.compile(
    r"^(none|zero)$|[0-9] ?\+|[<>\u2264\u2265]=? ?[0-9]|\b(less|more|fewer) than\b"
    r"|\b(or|and) (more|over|older|above|higher|less|fewer|under|younger|below|lower)\b",
    re.I,
)


def statistical_sheet(extension: str, content: bytes, encoding: str | None, source: str) -> Sheet:
    """Values that the file declares missing come as None."""
    import pyreadstat

    read = vars(pyreadstat)[f"read_{extension}"]
    columns, about = read(io.BytesIO(content), output_format="dict", encoding=encoding)
    labelling, decisions = about.variable_value_labels, []
    if extension == "sas7bdat" and (catalog := _catalog_beside(Path(source))):
        _, saved = pyreadstat.read_sas7bcat(str(catalog), output_format="dict", encoding=encoding)
        formats = {_stem(name): labels for name, labels in saved.value_labels.items()}
        labelling = {
            name: formats.get(_stem(used)) for name, used in about.variable_to_label.items()
        }
        decisions.append(Decision("value labels", f"took value labels from {catalog.name!r}"))
    for name, values in columns.items():
        if labels := labelling.get(name):
            codes = sorted({value for value in values if value is not None and value == value})
            if not _is_measured(codes, labels):
                columns[name] = _states(values, codes, labels, about.variable_measure.get(name))
                continue
            if gaps := _missing_codes(codes, labels):
                count = counted(sum(value in gaps for value in values), "cell")
                shown = listed(f"{as_text(code)} {labels[code]}" for code in sorted(gaps))
                text = f"took {count} as unknown, as the file labels their codes: {shown}"
                decisions.append(Decision("labelled codes", text, name))
                columns[name] = [None if value in gaps else value for value in values]
        if about.readstat_variable_types[name] == "float":  # or -99.9 would be -99.9000015
            columns[name] = np.array(columns[name], np.float32)
    return attrs.evolve(frame_sheet(columns, source=source), decisions=tuple(decisions))


def _catalog_beside(path: Path) -> Path | None:
    """SAS keeps labels in a file of their own, which it calls formats unless told otherwise."""
    names = (path.name.removesuffix(".gz").removesuffix(".sas7bdat"), "formats")
    return next(filter(Path.is_file, (path.with_name(f"{name}.sas7bcat") for name in names)), None)


def _stem(sas_format: str) -> str:
    """Its name, without the width that a column may add, as in YESNO3."""
    return sas_format.upper().rstrip("0123456789.")


def _is_measured(codes: list[Any], labels: Mapping[Any, str]) -> bool:
    """Whether most values have no label, and they are not the points of a rating."""
    bare = [code for code in codes if code not in labels and isinstance(code, int | float)]
    is_rating = len(bare) <= _RATING_POINTS and not any(code % 1 for code in bare)
    return not is_rating and 2 * len(bare) > len(codes)


def _missing_codes(codes: list[Any], labels: Mapping[Any, str]) -> set[Any]:
    """The labelled ones, but for amounts such as "90 or older" and a scale from 0 to 100."""
    scale = range(101) if 0 in labels and 100 in labels else ()
    return {
        code
        for code in codes
        if code in labels and code not in scale and not _AMOUNT.search(labels[code])
    }


def _states(
    values: list[Any], codes: list[Any], labels: Mapping[Any, str], measure: str | None
) -> LabelCells:
    """Labels are the states, in the order of their codes. A rating may label only its ends."""
    bare = [code for code in codes if code not in labels]
    is_shared = len({labels.get(code, code) for code in codes}) < len(codes)
    names = [
        f"{as_text(code)} {labels[code]}"
        if code in labels and (bare or is_shared)
        else labels.get(code, code)
        for code in codes
    ]
    numbering = Numbering((code, place) for place, code in enumerate(codes))
    positions = np.minimum(numbering.of(values), len(codes))
    is_rating = 0 < len(bare) <= _RATING_POINTS and measure != "nominal"
    declared = Declared.ORDERED if measure == "ordinal" or is_rating else Declared.CATEGORIES
    cells = typed_labels([*names, None], positions, declared).take(slice(None))
    return attrs.evolve(cells, codes=dict(zip(map(as_text, names), codes, strict=True)))
