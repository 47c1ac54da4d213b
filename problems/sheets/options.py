"""Overrides for what the reader of a file finds out by itself."""

import io
from typing import Any

import attrs

from edakit.checks import one_of, whole


def _delimiter(value: str | None) -> str | None:
    character = "\t" if value in ("tab", "\\t") else value
    if character is not None and (len(character) != 1 or character in '"\r\n'):
        raise ValueError(f"delimiter must be one character, or 'tab', not {value!r}")
    return character


def _check_encoding(_: Any, __: Any, value: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), value)
    except LookupError:
        raise ValueError(f"encoding must be a name such as cp1251, not {value!r}") from None


@attrs.frozen(kw_only=True)
class SheetOptions:
    """Lines count from 1, as in an editor; `header_line=0` says that there is no header."""

    sheet: str | None = None
    delimiter: str | None = attrs.field(default=None, converter=_delimiter)
    encoding: str | None = attrs.field(
        default=None, validator=attrs.validators.optional(_check_encoding)
    )
    decimal: str | None = attrs.field(
        default=None, validator=attrs.validators.optional(one_of(".", ","))
    )
    header_line: int | None = attrs.field(default=None, validator=whole(0, optional=True))
    first_line: int | None = attrs.field(default=None, validator=whole(optional=True))
    last_line: int | None = attrs.field(default=None, validator=whole(optional=True))
