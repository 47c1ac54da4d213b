"""An estimated effect, as figures and in words."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import attrs

from edakit.arrays import Floats
from problems.bayesnet.edge_text import printable
from problems.sheets import Decision, as_text, counted

POOR_OVERLAP = 0.1  # the share of unmatched rows from which it is said


class Contrast(NamedTuple):
    """One comparison. Its figures are NaN if it has too few rows to compare."""

    group: Any
    """Its label under `by`; None for all rows."""
    treatment: Any
    """The state that is compared with the baseline; None for a dose."""
    outcome: Any
    """The state whose probability is compared; None for a mean."""
    estimate: float
    """The difference that the treatment makes; for a dose, the mean slope per unit."""
    error: float
    """Its standard error."""
    interval: tuple[float, float]
    """Its 95% confidence interval."""
    unadjusted: float
    """The plain difference or slope, with no regard to covariates or subjects."""
    rows: int
    """The rows over which the effect is averaged."""
    unmatched: float
    """The share of those whose covariates all but rule out one of the compared treatments."""
    robustness: float
    """The share of the unexplained variance, of both the treatment and the outcome, that a hidden
    confounder must explain to bring the estimate to 0 (Cinelli and Hazlett's robustness value)."""
    interval_robustness: float
    """The share that it must explain for the interval to reach 0."""


class Overlap(NamedTuple):
    """Histograms of the chance of any treatment but the baseline, or of the expected dose."""

    edges: Floats
    shares: dict[str, Floats]
    """For each state of the treatment, or for the lower and the higher doses."""


@attrs.frozen(eq=False, repr=False)
class Summary:
    """The figures and words of an `Effect`."""

    treatment: str
    outcome: str
    baseline: Any
    """The state that the others are compared with; None for a dose."""
    on: str
    by: str | None
    adjusted: tuple[str, ...]
    """The columns that were adjusted for."""
    rows: int
    contrasts: tuple[Contrast, ...]
    """Those of all rows, and then those of the groups. `pandas.DataFrame` accepts them."""
    balance: dict[str, tuple[float, float]]
    """For each covariate, how far the compared rows differ before and after weighting, in its
    standard deviations. For a dose, it is the size of their correlation."""
    overlap: Overlap
    notes: tuple[str, ...]
    """What was done about blanks, weights and subjects."""
    decisions: tuple[Decision, ...]
    """What was decided in reading the table."""
    source: str | None
    """The table's file, if any."""

    @property
    def estimate(self) -> Any:
        return self._figure(lambda contrast: contrast.estimate)

    @property
    def error(self) -> Any:
        return self._figure(lambda contrast: contrast.error)

    @property
    def interval(self) -> Any:
        return self._figure(lambda contrast: contrast.interval)

    @property
    def unadjusted(self) -> Any:
        return self._figure(lambda contrast: contrast.unadjusted)

    @property
    def robustness(self) -> Any:
        return self._figure(lambda contrast: contrast.robustness)

    @property
    def groups(self) -> dict[Any, Self]:
        """The effect in each group of `by`. Their balance and overlap are those of all rows."""
        own: dict[Any, list[Contrast]] = {}
        for contrast in self.contrasts[len(self._leading) :]:
            own.setdefault(contrast.group, []).append(contrast)
        return {group: attrs.evolve(self, contrasts=tuple(own[group])) for group in own}

    @property
    def overlap_warning(self) -> str | None:
        """What is wrong with the overlap, if it is poor."""
        if not (poor := [each for each in self.contrasts if each.unmatched > POOR_OVERLAP]):
            return None
        where = "" if poor[0].group is None else f" where {self.by} is {as_text(poor[0].group)}"
        return (
            f"The overlap is poor: in {poor[0].unmatched:.0%} of the rows{where}, the covariates "
            f"all but decide {self.treatment!r}. The estimate extrapolates to those, which widens "
            "its interval."
        )

    @property
    def title(self) -> str:
        among = (
            f", among the treated (not {as_text(self.baseline)})" if self.on == "treated" else ""
        )
        return f"Effect of {self.treatment} on {self.outcome}{among}"

    def table(self) -> list[list[str]]:
        """The contrasts as text, under a row of headings."""
        rows = [["", "estimate", "error", "95% interval", "unadjusted"]]
        for each in self.contrasts:
            figures = each.estimate, each.error, *each.interval, each.unadjusted
            estimate, error, low, high, plain = (_rounded(own, each.error) for own in figures)
            cells = [estimate, error, f"{low} to {high}", plain]
            rows.append(
                [
                    self._label(each),
                    *(["too few rows", "", "", ""] if math.isnan(each.error) else cells),
                ]
            )
        return rows

    def remarks(self) -> list[str]:
        """What a reader of the figures must know, in sentences."""
        adjusted = ", ".join(self.adjusted) or "nothing"
        lines = [f"Adjusted for {adjusted}, in {counted(self.rows, 'row')}.", *self.notes]
        lines.append(self.overlap_warning or "The overlap is adequate.")
        for each in (each for each in self._leading if not math.isnan(each.error)):
            which = f" of {self._label(each)}" if len(self._leading) > 1 else ""
            reach = f", and {each.interval_robustness:.1%} to bring the interval to 0"
            lines.append(
                f"To undo the estimate{which}, a hidden confounder must explain "
                f"{each.robustness:.1%} of the remaining variance of both treatment and outcome"
                f"{reach if each.interval_robustness else ''}."
            )
        return lines

    def __str__(self) -> str:
        rows = [list(map(one_line, row)) for row in self.table()]
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = (
            "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows
        )
        return "\n".join([one_line(self.title), *lines, *map(one_line, self.remarks())])

    __repr__ = __str__

    @property
    def _leading(self) -> Sequence[Contrast]:
        return [each for each in self.contrasts if each.group == self.contrasts[0].group]

    def _figure(self, pick: Callable[[Contrast], Any]) -> Any:
        own = self._leading
        if len(own) == 1:
            return pick(own[0])
        if len({each.outcome for each in own}) == 1:
            return {each.treatment: pick(each) for each in own}
        if len({each.treatment for each in own}) == 1:
            return {each.outcome: pick(each) for each in own}
        return {(each.treatment, each.outcome): pick(each) for each in own}

    def _label(self, contrast: Contrast) -> str:
        group, state, result = contrast[:3]
        text = "per unit" if state is None else f"{as_text(state)} against {as_text(self.baseline)}"
        if result is not None:
            text = f"P({as_text(result)}), {text}"
        return text if group is None else f"{text}, {self.by} = {as_text(group)}"


def _rounded(figure: float, error: float) -> str:
    """To the place of the error's second digit."""
    if not 1e-7 < error < 1e12:
        return f"{figure:.4g}"
    return f"{figure:z,.{max(0, 1 - math.floor(math.log10(error)))}f}"


def one_line(text: str) -> str:
    return printable(" ".join(text.splitlines()))
