"""What a table leaves open, all at once, with options that settle it."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

Read = TypeVar("Read")
Options = dict[str, Any]


class Doubt(ValueError):
    """The reader stopped, and would go on with the options in `remedy`."""

    def __init__(self, text: str, **remedy: Any) -> None:
        super().__init__(text)
        self.remedy = remedy


class Doubts(ValueError):
    """Every doubt about a table of items. It is read with `options`, which include those given."""

    def __init__(self, texts: list[str], path: str, options: Options) -> None:
        super().__init__(texts, path, options)
        self.texts, self.path, self.options = texts, path, options

    def __str__(self) -> str:
        arguments = [repr(self.path), *(f"{key}={own!r}" for key, own in self.options.items())]
        call = f"Knapsack.read({', '.join(arguments)})"
        return "\n".join([*self.texts, f"To take the first advice for each doubt: {call}"])


def without_doubts(read: Callable[[Options], Read], path: str, options: Options) -> Read:
    """Each doubt's remedy is tried, which finds the next doubt and shows that the advice works."""
    texts: list[str] = []
    while True:
        try:
            found = read(options)
        except ValueError as error:
            texts.append(str(error))
            remedied = _merged(options, error.remedy if isinstance(error, Doubt) else {})
            if repr(remedied) == repr(options):
                raise ValueError("\n".join(dict.fromkeys(texts))) from None
            options = remedied
        else:
            if texts:
                raise Doubts(texts, path, options)
            return found


def _merged(options: Options, remedy: Options) -> Options:
    merged = dict(options)
    for key, added in remedy.items():
        given = options.get(key) or ()
        if isinstance(added, Mapping):
            added = {**dict(given), **added}
        elif isinstance(added, list):
            added = list(dict.fromkeys([*([given] if isinstance(given, str) else given), *added]))
        merged[key] = added
    return merged
