"""Rules on which items go together, as users write them and as linear rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from edakit.arrays import Floats, Integers
from edakit.checks import check_whole
from problems.knapsack.integer.program import Sparse, sparse
from problems.sheets import counted, suggestion

MAX_SHOWN = 4
"""The members of a group that a message names."""

Item = str | int
"""A name, or a position from 0."""
Items = tuple[Item, ...]
Groups = dict[str, Items]
Needs = tuple[tuple[Item, Item], ...]
Counts = dict[str | None, int | dict[str, int]]
"""Under None, a number of items in all. Under the name of a grouping, a number for each of its
groups, or numbers by group."""

COUNTS = ("exactly", "at_least", "at_most")


def as_items(given: Item | Iterable[Any] | None) -> Items:
    """One item, several, or a flag for each item."""
    if given is None:
        return ()
    listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if listed and all(isinstance(each, bool | np.bool_) for each in listed):
        return tuple(np.flatnonzero(listed).tolist())
    for each in listed:
        if isinstance(each, bool) or not isinstance(each, str | Integral):
            raise ValueError(f"a rule takes the names or the positions of items, not {each!r}")
    items = tuple(str(each) if isinstance(each, str) else int(each) for each in listed)
    if len(items) > 2 and set(items) <= {0, 1}:
        raise ValueError("0s and 1s in a rule could be flags or positions: write flags as booleans")
    # A set's order changes from process to process, and a checkpoint would be refused.
    return tuple(sorted(items, key=repr)) if isinstance(given, set | frozenset) else items


def as_groups(given: Mapping[Any, Any] | Iterable[Any] | None) -> Groups:
    """Groups by name, or a list of groups."""
    listed = enumerate(() if given is None else given, 1)
    groups = dict(given if isinstance(given, Mapping) else listed)
    for members in groups.values():
        if isinstance(members, str) or not isinstance(members, Iterable):
            raise ValueError(f"each group is a list of items, as in [['a', 'b']], not {members!r}")
    return {str(name): as_items(members) for name, members in groups.items()}


def as_needs(given: Mapping[Any, Any] | Iterable[Any] | None) -> Needs:
    """From each item to what it needs, or pairs of these."""
    pairs = list(given.items() if isinstance(given, Mapping) else () if given is None else given)
    for pair in pairs:
        if isinstance(pair, str) or np.shape(np.array(pair, object))[:1] != (2,):
            raise ValueError(f"needs maps an item to those it needs, as in {{'a': 'b'}}: {pair!r}")
    return tuple((a, b) for item, needed in pairs for a in as_items(item) for b in as_items(needed))


def as_groupings(given: Mapping[str, Any] | None) -> dict[str, Groups] | None:
    """Each grouping has its groups by name, or a label for each item, of which None is no group."""
    if not isinstance(given, Mapping | None):
        raise ValueError("groups maps a name to each item's label, as in {'team': ['a', 'b', 'a']}")
    groupings = {}
    for name, groups in (given or {}).items():
        if not isinstance(groups, Mapping):
            labels, groups = groups, {}
            for item, label in enumerate(labels):
                if label is not None and label == label:
                    groups.setdefault(label, []).append(item)
        groupings[str(name)] = as_groups(groups)
    return groupings or None


def as_counts(given: int | Mapping[Any, Any] | None) -> Counts | None:
    def whole(number: Any) -> int:
        check_whole("a number of items", number, 0)
        return int(number)

    if given is None:
        return None
    counts: Counts = {}
    for key, own in (given if isinstance(given, Mapping) else {None: given}).items():
        if key is not None and isinstance(own, Mapping):
            counts[str(key)] = {str(group): whole(number) for group, number in own.items()}
        else:
            counts[key if key is None else str(key)] = whole(own)
    return counts or None


class Links(NamedTuple):
    """`rows @ chosen <= limits`, with 1 for each item chosen. A row's rule is in `texts`."""

    rows: Sparse
    limits: Floats
    rules: Integers
    texts: list[str]


class Rule(NamedTuple):
    """The signs of the chosen ones among these items add up to between `least` and `most`."""

    text: str
    signs: dict[int, int]
    least: int | None = None
    most: int | None = None


class Catalogue:
    """Finds the items that rules speak of, and words the rules."""

    def __init__(self, count: int, names: Sequence[str] | None) -> None:
        self.count, self.names = count, names
        self.places: dict[str, list[int]] = {}
        for place, name in enumerate(names or ()):
            self.places.setdefault(name, []).append(place)

    def place(self, item: Item) -> int:
        """Items that have no names are called by their positions."""
        if isinstance(item, str) and item.isdecimal() and not self.names:
            item = int(item)
        if not isinstance(item, str):
            if not 0 <= item < self.count:
                raise ValueError(f"there is no item {item}: they go from 0 to {self.count - 1}")
            return item
        if item not in self.places:
            hint = suggestion(item, self.places) if self.places else "the items have no names"
            raise ValueError(f"there is no item {item!r}: {hint}")
        if len(self.places[item]) > 1:
            raise ValueError(f"a rule names {item!r}, but several items have that name")
        return self.places[item][0]

    def label(self, item: Item) -> str:
        return repr(self.names[self.place(item)]) if self.names else f"item {self.place(item)}"

    def rules(
        self, mandatory: Items, excluded: Items, at_most_one: Groups, one: Groups, needs: Needs
    ) -> Iterator[Rule]:
        for item in mandatory:
            yield Rule(f"{self.label(item)} is mandatory", {self.place(item): 1}, least=1)
        for item in excluded:
            yield Rule(f"{self.label(item)} is excluded", {self.place(item): 1}, most=0)
        for wording, groups, least in (("at most", at_most_one, None), ("exactly", one, 1)):
            for name, members in groups.items():
                signs = dict.fromkeys(map(self.place, members), 1)
                shown = ", ".join(map(self.label, members[:MAX_SHOWN]))
                shown += ", ..." * (len(members) > MAX_SHOWN)
                yield Rule(f"{wording} one of group {name!r} ({shown})", signs, least, most=1)
        for item, needed in needs:
            if self.place(item) != self.place(needed):
                signs = {self.place(item): 1, self.place(needed): -1}
                yield Rule(f"{self.label(item)} needs {self.label(needed)}", signs, most=0)

    def counts(self, kind: str, counts: Counts, groupings: Mapping[str, Groups]) -> Iterator[Rule]:
        def rule(number: int, members: Iterable[Item], where: str) -> Rule:
            text = f"{kind.replace('_', ' ')} {counted(number, 'item')} {where}"
            least, most = (None if kind == other else number for other in ("at_most", "at_least"))
            return Rule(text, dict.fromkeys(map(self.place, members), 1), least, most)

        for key, own in counts.items():
            if key is None:
                assert isinstance(own, int)
                yield rule(own, range(self.count), "in all")
                continue
            if key not in groupings:
                hint = suggestion(key, groupings) if groupings else "set groups"
                raise ValueError(f"{kind} counts by {key!r}, which is no grouping: {hint}")
            groups = groupings[key]
            for name, number in (
                dict.fromkeys(groups, own) if isinstance(own, int) else own
            ).items():
                if name not in groups:
                    raise ValueError(f"{key!r} has no group {name!r}: {suggestion(name, groups)}")
                yield rule(number, groups[name], f"of {key} {name!r}")


def as_links(rules: Sequence[Rule], count: int) -> Links:
    sides = [
        (number, side, side * limit)
        for number, rule in enumerate(rules)
        for side, limit in ((1, rule.most), (-1, rule.least))
        if limit is not None
    ]
    entries = [
        (side * sign, row, item)
        for row, (number, side, _) in enumerate(sides)
        for item, sign in rules[number].signs.items()
    ]
    signs, rows, items = np.array(entries, np.int64).reshape(-1, 3).T
    numbers, _, limits = np.array(sides, np.int64).reshape(-1, 3).T
    matrix = sparse((signs, (rows, items)), shape=(len(sides), count))
    return Links(matrix, limits.astype(np.float64), numbers, [rule.text for rule in rules])
