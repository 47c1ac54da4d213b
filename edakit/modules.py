"""Telling the user's own modules from libraries."""

import sys
import sysconfig
from functools import cache
from pathlib import Path

REGISTRATION = "__edakit_registration__"
"""The attribute that `@inner` gives a function, which is no part of the user's code."""

_ROOT = Path(__file__).parents[1]
_LIBRARIES = (Path(sysconfig.get_path("stdlib")), _ROOT / "edakit", _ROOT / "problems")


def file_of(module: str) -> str | None:
    """The file of a module that has been imported, if it has one."""
    return getattr(sys.modules.get(module), "__file__", None)


def is_users(module: str | None) -> bool:
    """It goes by where the file is, as a user's module may well be called `problems` too."""
    name = module or ""
    path = file_of(name)
    if path is None:  # built in, or made as the program ran
        return name.partition(".")[0] not in sys.stdlib_module_names
    return name in ("__main__", "__mp_main__") or is_users_file(path)


def is_own(module: str | None) -> bool:
    """Whether a module is a part of this project."""
    return (module or "").partition(".")[0] in ("edakit", "problems") and not is_users(module)


@cache
def is_users_file(path: str) -> bool:
    is_installed = "site-packages" in path or "dist-packages" in path
    return not is_installed and not any(map(Path(path).is_relative_to, _LIBRARIES))
