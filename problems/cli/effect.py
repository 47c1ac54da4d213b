"""`edakit effect`: how much a treatment changes an outcome."""

import json as json_format
import warnings
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from problems import bayesnet
from problems.bayesnet.effects.page import check_page
from problems.bayesnet.effects.results import one_line
from problems.cli.process import notice
from problems.cli.table_flags import TableFlags, Texts, describe_decisions, split_commas
from problems.sheets import as_text


def effect(
    table: Path,
    /,
    *,
    treatment: str,
    outcome: str,
    adjust: Texts = (),
    tier: Annotated[Texts, Parameter(alias="--tiers")] = (),
    on: Literal["all", "treated"] = "all",
    by: str | None = None,
    baseline: str | None = None,
    seed: int = 0,
    out: Annotated[tuple[Path, ...], Parameter(negative="", show_default=False)] = (),
    json: Annotated[bool, Parameter(negative="", show_default=False)] = False,
    reading: TableFlags | None = None,
) -> None:
    """Estimate how much a treatment changes an outcome.

    Parameters
    ----------
    table
        A CSV or TSV file, gzipped or not, or a workbook.
    treatment
        A category, whose states are compared with the baseline; or a dose.
    outcome
        A number, whose mean is compared; or a category, whose probabilities are.
    adjust
        The columns that came before the treatment: A,B. For a randomised trial it may be ''.
    tier
        In place of --adjust, the variables of one tier: A,B. Repeat, earliest first.
    on
        Whose effect is averaged.
    by
        A column that came before the treatment. Each of its groups gets an estimate too.
    baseline
        The state that the others are compared with; by default the first.
    seed
        Of the draws, if covariates have blanks.
    out
        Save the estimate, the balance and the overlap as .html, .svg or .png. May be repeated.
    json
        Print one JSON object.
    """
    for path in out:
        check_page(path, table)
    with warnings.catch_warnings():  # the decisions and the overlap are told below
        warnings.simplefilter("ignore", bayesnet.TableWarning)
        warnings.simplefilter("ignore", bayesnet.AnswerWarning)
        found = bayesnet.effect(
            table,
            treatment,
            outcome,
            adjust=split_commas(*adjust) if adjust else None,
            tiers=list(map(split_commas, tier)) or None,
            on=on,
            by=by,
            baseline=baseline,
            seed=seed,
            **(reading or TableFlags()).options(),
        )
    for line in describe_decisions(found.decisions):
        notice(one_line(line))
    if json and found.overlap_warning:
        notice(found.overlap_warning)
    print(json_format.dumps(_plain(_fields(found)), default=as_text) if json else found)
    for path in dict.fromkeys(out):
        notice("\n  ".join([f"wrote {path}", *found.save(path)]))


def _fields(found: bayesnet.Effect) -> dict[str, Any]:
    return {
        "estimate": found.estimate,
        "error": found.error,
        "interval": found.interval,
        "unadjusted": found.unadjusted,
        "robustness": found.robustness,
        "baseline": found.baseline,
        "adjusted": found.adjusted,
        "rows": found.rows,
        "balance": found.balance,
        "overlap_warning": found.overlap_warning,
        "notes": found.notes,
        "contrasts": [each._asdict() for each in found.contrasts],
    }


def _plain(value: Any) -> Any:
    """JSON has no NaN, and only text for keys."""
    if isinstance(value, dict):
        keys = (", ".join(map(as_text, key if isinstance(key, tuple) else [key])) for key in value)
        return dict(zip(keys, map(_plain, value.values()), strict=True))
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value if value == value else None
