"""Whether the problem or the algorithm of saved work is today's."""

import json
import os
import secrets
import sys
from pathlib import Path
from typing import Any

import attrs

from edakit.modules import file_of
from edakit.storage.description import describe, fingerprint

_PROCESS = secrets.token_hex(8)


def _script() -> str:
    """The command and its script. A prompt or a notebook has none, and is never launched again."""
    path = Path(file_of("__main__") or "")
    if path.is_file():
        return fingerprint([sys.orig_argv[1:], path.read_bytes()])
    return fingerprint(sys.orig_argv[1:]) if sys.argv[:1] == ["-c"] else _PROCESS


@attrs.frozen
class Identity:
    """A description's parts by dotted name. `state` names those that running has changed."""

    parts: dict[str, str]
    state: list[str] = attrs.Factory(list)
    script: str = _script()
    process: str = attrs.Factory(lambda: f"{_PROCESS} {os.getpid()}")

    @classmethod
    def of(cls, **things: Any) -> "Identity":
        return cls(flatten({name: describe(thing) for name, thing in things.items()}))

    def differences(self, other: "Identity") -> list[str]:
        """The parts that were added, removed or changed, but for state such as a count of calls."""
        state = tuple(f"{name}." for name in self.state + other.state)
        unset = dict.fromkeys(self.parts | other.parts, "null")  # as is a setting added since
        ours, theirs = unset | self.parts, unset | other.parts
        names = [name for name in unset if ours[name] != theirs[name]]
        return [name for name in names if not f"{name}.".startswith(state)]

    def changes(self, other: "Identity") -> list[str]:
        """The differences that are surely changes.

        The data of an unchanged script can differ between launches, as a timer or a temporary
        path does. Only evaluating can tell whether that matters.
        """
        is_relaunch = self.script == other.script and self.process != other.process
        names = self.differences(other)
        return [n for n in names if not is_relaunch or " " not in n or n.endswith("its code")]

    def with_settings_of(self, today: "Identity") -> "Identity":
        """For an earlier release's: a setting that edakit has gained or lost since is no change."""
        parts = {name: part for name, part in self.parts.items() if _has(today.parts, name)}
        for name, part in today.parts.items():
            if not _has(self.parts, name):
                parts[name] = part
            elif name in parts:
                aligned = _aligned(json.loads(parts[name]), json.loads(part))
                parts[name] = json.dumps(aligned, sort_keys=True)
        return attrs.evolve(self, parts=parts)

    def with_parts_of(self, other: "Identity", name: str, but: str) -> "Identity":
        """With the other's description of one thing, but for one of its parts."""

        def is_taken(part: str) -> bool:
            return part != but and part.partition(".")[0] == name

        kept = {part: text for part, text in self.parts.items() if not is_taken(part)}
        taken = {part: text for part, text in other.parts.items() if is_taken(part)}
        return attrs.evolve(self, parts=kept | taken)

    def with_state(self, names: list[str]) -> "Identity":
        return attrs.evolve(self, state=sorted({*self.state, *names}))


def _has(parts: dict[str, str], name: str) -> bool:
    """Whether there is such a setting, in any form. A part of the user's code always counts."""
    pairs = ((f"{name}.", f"{other}.") for other in parts)
    return " " in name or any(a.startswith(b) or b.startswith(a) for a, b in pairs)


def _aligned(old: Any, new: Any) -> Any:
    """The old description with the new one's settings, for the objects in a list."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(_aligned, old, new))
    if isinstance(old, dict) and isinstance(new, dict) and " " not in "".join(old | new):
        return {name: _aligned(old.get(name, part), part) for name, part in new.items()}
    return old


def flatten(description: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """Each part as JSON text, in which 1, 1.0 and true differ. A type comes before its parts."""
    parts: dict[str, str] = {}
    for name in sorted(description, key=lambda name: name != "type"):
        if isinstance(part := description[name], dict):
            parts |= flatten(part, f"{prefix}{name}.")
        else:
            parts[prefix + name] = json.dumps(part, sort_keys=True)
    return parts
