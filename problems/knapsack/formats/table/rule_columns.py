"""The columns of a table that hold rules."""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from edakit.arrays import Flags
from problems.knapsack.formats.table.doubts import Doubt
from problems.knapsack.formats.table.grid import NO, NOTHING, Grid
from problems.knapsack.formats.table.mentions import Mentions, are_mutual
from problems.sheets import plain_spelling

YES = re.compile(r"y(es)?|t(rue)?|1(\.0)?|x|[\u2713\u2714\u2611]|mandatory|required|excluded", re.I)
WORDING = {
    "mandatory": "marks the mandatory items",
    "excluded": "marks the excluded items",
    "at_most_one": "at most one item of each group is chosen",
    "exactly_one": "exactly one item of each group is chosen",
    "needs": "names the items that each one needs",
    "excludes": "names the items that cannot be chosen with each one",
    "quantity": "is the most that can be chosen of each item",
}


def read_rules(mentions: Mentions, roles: dict[int, str]) -> dict[str, Any]:
    """Arguments of a knapsack."""
    grid, is_item = mentions.grid, mentions.is_item
    rules: dict[str, Any] = {}
    for column, role in roles.items():
        if role in ("at_most_one", "exactly_one", "excludes"):
            groups = _rivals(mentions, column, role)
            rule = "at_most_one" if role == "excludes" else role
            prefix = f"{grid.header[column]}: " if rule in rules else ""
            rules[rule] = rules.get(rule, {}) | {prefix + name: groups[name] for name in groups}
            continue
        grid.decide("rule", WORDING[role], column, "rule")
        if role == "quantity":
            if "quantities" in rules:
                text = f"{grid.source} has two columns of quantities: ignore one"
                raise Doubt(text, ignore=[grid.header[column]])
            rules["quantities"] = _quantities(grid, column, is_item)
        elif role == "needs":
            rules[role] = [*rules.get(role, ()), *mentions.pairs(column)]
        else:
            rules[role] = _marked(grid, column, role, is_item) | rules.get(role, False)
    return rules


def _marked(grid: Grid, column: int, role: str, is_item: Flags) -> Flags:
    other_role = re.compile("excluded" if role == "mandatory" else "mandatory|required", re.I)
    is_yes = grid.matching(column, YES) & ~grid.matching(column, other_role)
    for row in np.flatnonzero(is_item & ~is_yes & ~grid.matching(column, NO))[:1].tolist():
        raise grid.column_doubt(row, column, "is neither yes nor no")
    marked: Flags = is_yes[is_item]
    return marked


def _quantities(grid: Grid, column: int, is_item: Flags) -> Any:
    try:
        numbers = grid.amounts(column, is_item, unlimited=is_item)
    except ValueError as error:
        text = f"{error}. Ignore the column, or correct the cell"
        raise Doubt(text, ignore=[grid.header[column]]) from None
    for row in np.flatnonzero(is_item & (numbers != np.floor(numbers)))[:1].tolist():
        raise grid.column_doubt(row, column, "is not a whole number")
    return numbers[is_item]


def labelled_groups(mentions: Mentions, column: int) -> dict[str, list[int]]:
    """A cell lists several groups if it has semicolons, or if a part of it is a group elsewhere."""
    grid, texts = mentions.grid, mentions.texts(column)
    known = {plain_spelling(text) for text in texts if text}
    names: dict[str, str] = {}
    groups, variants = defaultdict(list), set()
    for item, text in enumerate(texts):
        parts = re.split(r"\s*[;,]\s*", text)
        if not known.intersection(map(plain_spelling, parts)):
            parts = re.split(r"\s*;\s*", text)
        for part in parts:
            if not NOTHING.fullmatch(part):
                groups[name := names.setdefault(plain_spelling(part), part)].append(item)
                variants |= {(part, name)} if part != name else set()
    for variant, name in sorted(variants):
        grid.decide("spelling", f"took {variant!r} for the group {name!r}", column)
    return groups


def _check_labels(mentions: Mentions, column: int, groups: dict[str, list[int]]) -> None:
    sizes = sorted([0, *map(len, groups.values())])
    for name, members in groups.items():
        is_one_of_many = len(groups) > 2 and len(members) <= sizes[-2]
        may_mean_none = name in ("0", "0.0") and len(members) > 1 and not is_one_of_many
        if name.lower() in ("no", "false") or may_mean_none:
            fault = "may be a group, or mean none, for which cells are left empty"
            raise mentions.grid.column_doubt(mentions.rows[members[0]], column, fault)
        if len(members) == 1 and mentions.speaks_of_another(members[0], name):
            fault = "would be a group of one, but may mean another item"
            raise mentions.grid.column_doubt(mentions.rows[members[0]], column, fault)


def _rivals(mentions: Mentions, column: int, role: str) -> dict[str, list[int]]:
    """The groups of a column, whose cells hold labels or name other items."""
    grid, heading = mentions.grid, mentions.grid.header[column]
    pairs = mentions.pairs(column) if role == "excludes" else mentions.loose_pairs(column)
    is_headed_group = "group" in heading.lower()
    repeats = len({other for _, other in pairs}) < len(pairs)
    if role != "excludes" and repeats and not grid.is_text(column) and not are_mutual(pairs):
        if not is_headed_group and len(pairs) < len(mentions.rows):
            raise Doubt(
                f"{grid.source}: the numbers in column {heading!r} may be items or groups: "
                f"set rule {heading}=excludes for items, or put 'group' in its heading",
                rules={heading: "excludes"},
            )
        pairs = []
    if not pairs and role != "excludes":
        _check_labels(mentions, column, groups := labelled_groups(mentions, column))
        grid.decide("rule", WORDING[role], column, "rule")
        return groups
    pairs = mentions.pairs(column)
    if role == "exactly_one" or (is_headed_group and role != "excludes"):
        grid.decide("rule", f"{WORDING[role]}, with the item that it is named for", column, "rule")
        named: dict[int, set[int]] = defaultdict(set)
        for item, other in pairs:
            named[other] |= {item, other}
        sets = list(named.values())
    else:
        grid.decide("rule", WORDING["excludes"], column, "rule")
        sets = [{item, other} for item, other in pairs if item != other]
    distinct = dict.fromkeys(tuple(sorted(members)) for members in sets)
    return {f"{heading} {number}": list(own) for number, own in enumerate(distinct, 1)}
