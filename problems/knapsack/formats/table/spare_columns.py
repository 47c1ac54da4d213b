"""Columns with no known use: each is left out if it cannot be a rule, and is otherwise a doubt."""

import re

import numpy as np

from problems.knapsack.formats.table.doubts import Doubt
from problems.knapsack.formats.table.headings import (
    RULES,
    may_head_a_rule,
    opens_with_a_rule,
    role_of,
    speaks_of_a_rule,
)
from problems.knapsack.formats.table.mentions import Mentions, are_mutual

LINK = re.compile(r"https?://\S+")


def leave_out(mentions: Mentions, column: int) -> None:
    grid = mentions.grid
    heading, role = grid.header[column], role_of(grid.header[column])
    is_filled = grid.filled(column)[mentions.is_item]
    texts = {item: text for item, text in enumerate(mentions.texts(column)) if is_filled[item]}
    where = f"{grid.source}: column {heading!r}"
    if grid.is_text(column) and (pairs := mentions.loose_pairs(column)):
        first, second = ("excludes", "needs") if are_mutual(pairs) else ("needs", "excludes")
        raise Doubt(
            f"{where} names other items: set rule {heading}={first}, or {heading}={second}, "
            "or ignore it",
            rules={heading: first},
        )
    if role not in ("notes", "description") and _may_be_a_rule(mentions, column, [*texts.values()]):
        uses = f"ignore it, count its groups as in at_most {heading}=2"
        if not grid.is_text(column):
            uses = f"ignore it, set capacity {heading}=AMOUNT"
        raise Doubt(
            f"{where} may hold a rule: {uses}, or set rule {heading}=RULE ({', '.join(RULES)})",
            ignore=[heading],
        )
    for item, text in texts.items():
        # A description says "needs" and "must" of all sorts of things.
        is_prose = role == "description" and not opens_with_a_rule(text)
        is_rule = speaks_of_a_rule(text) and not LINK.fullmatch(text)
        if is_rule and (not is_prose or mentions.speaks_of_another(item, text)):
            raise grid.column_doubt(mentions.rows[item], column, "may be a rule")
    grid.decide("left out", "has no capacity and holds no rule, so is left out", column)


def _may_be_a_rule(mentions: Mentions, column: int, texts: list[str]) -> bool:
    """A rule marks some of the items, sorts them into groups, or counts their copies."""
    grid, heading = mentions.grid, mentions.grid.header[column]
    if not texts or all(map(LINK.fullmatch, texts)):
        return False
    if may_head_a_rule(heading):
        return True
    is_full, distinct = len(texts) == len(mentions.rows), len(set(texts))
    if is_full and (distinct == 1 or (role_of(heading) == "id" and distinct == len(texts))):
        return False
    if grid.is_text(column):
        labels = [label.strip() for text in texts for label in text.split(";")]
        return not is_full or len(set(labels)) < len(labels)
    numbers = grid.loose_numbers(column)[mentions.is_item]
    numbers = numbers[np.isfinite(numbers)]
    if (numbers < 0).any() or (numbers % 1).any():
        return False
    # Flags and numbers of copies are mostly single digits, and the numbers of groups repeat.
    return bool(np.median(numbers) < 10 or 2 * distinct <= len(texts))
