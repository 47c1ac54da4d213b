"""What the headings of a table of items, and the names of its rows, are taken to mean."""

import re

RULES = {
    "mandatory": r"mandatory|required|compulsory|obligatory|forced|must( (have|do|include|take))?",
    "excluded": r"excluded?|forbidden|banned",
    "at_most_one": r"((mutually )?exclusive |exclusion )?groups?|at most one( of)?( group)?",
    "exactly_one": r"exactly one( of)?( group)?",
    "needs": r"needs|requires|depends( on)?|dependenc(y|ies)|prerequisites?",
    "excludes": r"excludes|alternatives?( to)?|rivals?|not with"
    r"|(conflicts?|incompatible)( with)?|(mutually )?exclusive with",
    "quantity": r"(max(imum)? )?(quantity|qty|copies|stock)( available)?|in stock",
}
_OTHERS = {
    "name": r"((item|project|product) ?)?names?|items?|projects?|products?",
    "profit": r"(profit|value|benefit)s?",
    "id": r"|(item|project|product|player)(id|no)|(\w+ )?(id|no|nr|code|ref)|sku|"
    r"(item|project|product) number|index|row|(column|unnamed) ?\d+",
    "notes": r"notes?|comments?|remarks?|url|link|(first|last|nick|sur) ?name",
    "description": r"(\w+ )?(desc|descriptions?|details|summary)",
}
_GAIN = re.compile(
    r"((total|net|annual|expected|estimated|projected|average|avg|fantasy|business) ?)*"
    r"((profit|value|benefit|vote|point|score|return|revenue|saving)s?|utility|npv|f?pts|fppg"
    r"|proj(ection)?)( ?per ?game)?"
)
_COUNT_WORDS = re.compile(r"\b(units|count|copies|qty|quantity|stock|number of|groups?)\b")
_LIMITS = {
    "capacity": {"capacity", "capacities", "limit", "limits", "available", "budget", "max"}
    | {"maximum", "most", "upper"},
    "minimum": {"min", "minimum", "minimums", "least", "lower"},
}
_LIMIT_WORD = re.compile("|".join(word for words in _LIMITS.values() for word in words))
_FILLERS = {"at", "total", "of", "bound", "allowed", "required", "knapsack"}
_TOTAL = re.compile(r"(grand |sub ?)?totals?|sum")
_RULE_WORDS = re.compile(
    r"\b(must|mandatory|compulsory|required?s?|needs?|depends?|only (if|with|one)|either|"
    r"at (most|least)|exactly|exclude[ds]?|cannot|never|do not|not with)\b",
    re.I,
)


def plain(text: str) -> str:
    """In lower case, with no unit in brackets and no punctuation."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=\S)\s*[(\[].*[)\]]", "", text.lower())))


def role_of(heading: str) -> str | None:
    """A remark in brackets may say which kind a group is; any other makes the group unknown."""
    words = plain(heading)
    role = next(
        (role for role, pattern in (RULES | _OTHERS).items() if re.fullmatch(pattern, words)), None
    )
    if role in ("at_most_one", "exactly_one") and (remark := re.search(r"[(\[](.*)[)\]]", heading)):
        stated = role_of(remark[1])
        return stated if stated in ("at_most_one", "exactly_one") else None
    return role


def limit_words(text: str) -> tuple[str | None, str]:
    """Whether a text speaks of a capacity or of a minimum, and its other words."""
    if not _LIMIT_WORD.search(text.lower()):  # most names of items
        return None, ""
    words = plain(text).split()
    kinds = [kind for kind, own in _LIMITS.items() if own.intersection(words)]
    rest = [w for w in words if w not in _FILLERS and not any(w in own for own in _LIMITS.values())]
    # A "minimum budget" and a "lower limit" are minimums; "min/max" is neither.
    is_both = len(kinds) == 2 and bool({"max", "maximum", "most", "upper"}.intersection(words))
    return None if is_both or not kinds else kinds[-1], " ".join(rest)


def names_a_total(name: str) -> bool:
    return bool(_TOTAL.fullmatch(plain(name)))


def names_a_gain(heading: str) -> bool:
    return bool(_GAIN.fullmatch(plain(heading)))


def names_a_cost(heading: str) -> bool:
    return bool(re.search(r"cost|price|salary|weight|budget", heading, re.I))


def may_head_a_rule(heading: str) -> bool:
    words = plain(heading)
    return bool(speaks_of_a_rule(words) or limit_words(words)[0] or _COUNT_WORDS.search(words))


def opens_with_a_rule(text: str) -> bool:
    return bool(_RULE_WORDS.match(text))


def speaks_of_a_rule(text: str) -> bool:
    return bool(_RULE_WORDS.search(text))
