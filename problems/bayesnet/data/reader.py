"""From a source to a table's variables: which columns, which rows, and their codes."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Floats, Integers
from problems.bayesnet.data.associations import (
    FAINT_SHARE_PREDICTED,
    Groups,
    are_codes,
    numbers_groups,
    predictors_of_blanks,
)
from problems.bayesnet.data.coding import (
    UNKNOWN,
    Coding,
    code_column,
    declared,
    measured,
    nearest_states,
)
from problems.bayesnet.data.column import MISSING, Column
from problems.bayesnet.data.kinds import (
    check_one_unit,
    is_measurement,
    is_named_as_groups,
    is_named_as_identifier,
    may_be_codes,
    may_number_groups,
    reason_to_leave_out,
    repeated_identifiers,
)
from problems.bayesnet.data.options import CHOOSING, TableOptions, Variables
from problems.bayesnet.data.skips import (
    Skip,
    Survey,
    conditions_of,
    find_skips,
    kept_skips,
    sharp_rules,
)
from problems.bayesnet.data.time.clock import Clock, Timing, read_timing
from problems.sheets import (
    MARKERS,
    Decision,
    Declared,
    LabelCells,
    NumberCells,
    Sheet,
    as_text,
    counted,
    listed,
    suggestion,
)

MAX_OBSERVATIONS = 10**12
_IN_A_NAME = r"[^,;+|\s\[\](){}'\"]"  # anything else parts two names, unless a column's name has it


class Variable(NamedTuple):
    """A column, coded. Only a measurement has `numbers`."""

    name: str
    coding: Coding
    numbers: Floats | None
    labels: tuple[Any, ...]
    """Its states as the source had them."""

    @classmethod
    def of(cls, column: Column, coding: Coding) -> "Variable":
        originals = column.cells.originals if isinstance(column.cells, LabelCells) else {}
        labels = tuple(originals.get(state, state) for state in coding.states)
        return cls(column.name, coding, None if coding.states else column.by_row, labels)

    @property
    def codes(self) -> NDArray[np.int16]:
        return self.coding.codes

    @property
    def states(self) -> Sequence[str]:
        return self.coding.states


class Reader:
    """Applies the options to a source, and notes what it decides."""

    def __init__(
        self,
        sheet: Sheet,
        options: TableOptions,
        counts: Integers | None = None,
        weights: Floats | None = None,
        subjects: Integers | None = None,
        earlier: Survey | None = None,
    ) -> None:
        self.sheet, self.options, self.counts, self.weights = sheet, options, counts, weights
        self.subjects, self.earlier = subjects, earlier
        self.places = {name: place for place, name in enumerate(self.sheet.header)}
        self.decisions = list(self.sheet.decisions)
        self.markers_met: set[str] = set()
        self.timing: Timing | None = None
        self.skips: list[Skip] = []
        self.unread: list[int] = []  # their blanks stay unknown, whatever the rules say
        self.known_states = dict(options.states)
        if options.like is not None:
            for name, states in zip(options.like.names, options.like.states, strict=True):
                self.known_states[as_text(name)] = tuple(as_text(s) or MISSING for s in states)

    def encode(self, clock: Clock | None = None) -> list[Variable]:
        """`clock` is that of the network which the rows are read for, if it has one."""
        options = self.options
        for option, names in options.named_columns().items():
            self.check_present(names, f" (named in {option})")
        self.take_own_weights()
        self.group_rows(options.subject)
        self.time_rows(clock)
        self.weigh_rows()
        variables = self.encode_anew() if options.like is None else self.encode_like(options.like)
        if self.markers_met:
            text = f"took {listed(sorted(self.markers_met))} to mean a missing value"
            self.decisions.append(Decision("markers", text, None, "keep_missing"))
        return variables

    def encode_anew(self) -> list[Variable]:
        options, columns = self.options, self.chosen_columns()
        if options.drop_missing:
            names = [column.name for column in columns]
            self.drop_incomplete_rows(names)
            columns = map(self.column, names)
        variables: list[Variable] = []
        doubtful, numbered = set[str](), set[str]()
        told = {
            *options.numeric,
            *options.bins,
            *options.states,
            *options.categorical,
            *options.ordered,
        }
        for column in columns:
            if column.name not in told and is_measurement(column):
                if may_be_codes(column):
                    doubtful.add(column.name)
                if may_number_groups(column) and column.name not in options.columns:
                    numbered.add(column.name)
            variables.append(Variable.of(column, code_column(column, options)))
        if not variables:
            raise ValueError(
                f"{self.sheet.source}: no column is left: each is excluded, empty or an identifier"
            )
        variables = self.without_groups(variables, numbered)
        places = [place for place, each in enumerate(variables) if each.name in doubtful]
        remarks = self.consult_columns(variables, places)
        self.decisions += [each for variable in variables for each in variable.coding.decisions]
        self.decisions += remarks
        return variables

    def without_groups(self, variables: list[Variable], numbered: set[str]) -> list[Variable]:
        """Of the columns that prove to number groups, the coarsest gives the rows' subjects."""
        if not numbered or self.earlier is not None:  # a table that is read again keeps its own
            return variables
        cells = {
            each.name: each.codes if each.numbers is None else each.numbers for each in variables
        }
        for column in sorted(map(self.column, sorted(numbered)), key=lambda each: each.variety):
            name = column.name
            others = [own for other, own in cells.items() if other != name]
            if others and numbers_groups(column.by_row, others, is_named_as_groups(name)):
                del cells[name]
                if is_first := self.subjects is None and self.timing is None:
                    self.group_rows(name)
                what = "taken as the subject" if is_first else "left out"
                text = f"{what}, as it numbers {column.variety:,} groups of rows that are alike"
                self.decisions = [
                    each for each in self.decisions if (each.kind, each.column) != ("subject", name)
                ]
                self.decisions.append(Decision("groups", text, name, "numeric"))
        return [each for each in variables if each.name in cells]

    def consult_columns(self, variables: list[Variable], doubtful: list[int]) -> list[Decision]:
        """Recode the doubtful whole numbers that prove to be codes, and explain blanks."""
        has_blanks = any((variable.codes == UNKNOWN).any() for variable in variables)
        if not doubtful and not has_blanks:
            return []
        groups = Groups.of([(each.codes, each.numbers) for each in variables])
        for place in doubtful:
            column = self.column(variables[place].name)
            if are_codes(groups, place, column.by_row):
                coding = code_column(column, self.options, as_codes=True)
                variables[place] = Variable.of(column, coding)
        return self.explain_blanks(variables, groups)

    def explain_blanks(self, variables: list[Variable], groups: Groups) -> list[Decision]:
        """Find the questions that were skipped by design, and point out other telling blanks."""
        codes, remarks = [each.codes for each in variables], {}
        for place, predictor in predictors_of_blanks(groups, codes):
            text = f"{variables[predictor].name!r} predicts its blanks, which stay unknown"
            remarks[place] = Decision("skipped", text, variables[place].name, "keep_missing")
        wanted = [
            place
            for place, _ in predictors_of_blanks(groups, codes, FAINT_SHARE_PREDICTED)
            if self.options.finds_skips(variables[place].name)
            and len(variables[place].coding.states) != 1
        ]
        counts = np.ones(len(codes[0])) if self.counts is None else self.counts.astype(np.float64)
        found = find_skips(variables, wanted, groups, counts)
        for place, skips in sorted((found | self.kept_rules(variables)).items()):
            self.skips += skips
            earlier = variables[place].coding.decisions
            earlier[:] = [each for each in earlier if each.kind != "unknown"]
            text = f"took it as not applicable where {conditions_of(skips)}"
            remarks[place] = Decision("skipped", text, variables[place].name, "ignore_skips")
        return [remarks[place] for place in sorted(remarks)]

    def kept_rules(self, variables: list[Variable]) -> dict[int, list[Skip]]:
        kept = kept_skips(self.earlier, variables) if self.earlier else {}
        return {at: own for at, own in kept.items() if self.options.finds_skips(variables[at].name)}

    def encode_like(self, like: Variables) -> list[Variable]:
        names = list(map(as_text, like.names))
        unknown = {*self.options.unknown, *(set(self.options.optional) - self.places.keys())}
        known = [name for name in names if name not in unknown]
        self.check_present(known)
        self.skips += sharp_rules(like.skips)
        self.unread = [
            place
            for place, name in enumerate(names)
            if name in unknown or not self.options.finds_skips(name)
        ]
        if self.options.drop_missing:
            self.drop_incomplete_rows(known)
        variables, rows = [], len(self.sheet.lines)
        for name, own_name, own_states in zip(names, like.names, like.states, strict=True):
            if name in unknown:
                column = Column(self.sheet, name, NumberCells(np.broadcast_to(np.nan, rows)))
                coding = Coding(own_states, np.full(rows, UNKNOWN, np.int16), [])
            else:
                column, states = self.column(name), self.known_states[name]
                column = self.at_nearest_states(column) if self.options.nearest else column
                coding = declared(column, states) if states else measured(column)
            self.decisions += coding.decisions
            variable = Variable.of(column, coding._replace(states=own_states))
            variables.append(variable._replace(name=own_name))
        return variables

    def at_nearest_states(self, column: Column) -> Column:
        if not (nearest := nearest_states(column, self.known_states[column.name])):
            return column
        states = listed(dict.fromkeys(nearest.values()))
        text = f"has no state {listed(nearest)}, so the nearest was used: {states}"
        self.decisions.append(Decision("nearest", text, column.name))
        cells = column.cells.labelled()
        return attrs.evolve(column, cells=cells.renamed([nearest.get(t, t) for t in cells.texts]))

    def check_present(self, names: Sequence[str], why: str = "") -> None:
        for name in names:
            if name not in self.places:
                hint = suggestion(name, self.places)
                raise ValueError(f"{self.sheet.source} has no column {name!r}{why}: {hint}")

    def column(self, name: str) -> Column:
        """With a blank in place of each marker of a missing value."""
        options, cells = self.options, self.sheet.columns[self.places[name]]
        is_kept = options.keeps_missing(name)
        is_labelled = name in (*options.categorical, *options.ordered)
        if isinstance(cells, NumberCells) and (is_labelled or (is_kept and cells.markers)):
            cells = cells.labelled()
        found = cells.markers if isinstance(cells, NumberCells) else cells.texts
        usual = MARKERS.intersection(() if is_kept else found)
        usual -= {*options.missing, *self.known_states.get(name, ())}
        self.markers_met |= usual
        markers = usual.union(options.missing)
        column = Column(self.sheet, name, cells, self.counts)
        column = column.without_markers(markers) if markers else column
        if (
            is_labelled
            or name in (options.subject, options.interventions, options.time)
            or self.known_states.get(name)
        ):
            return column
        plain, flags = column.without_flags()
        if flags and (name in (*self.known_states, *options.numeric) or is_measurement(plain)):
            text = f"took it as numbers, without the flags {listed(flags)}"
            self.decisions.append(Decision("flags", text, name, "categorical"))
            return plain.without_markers(markers)
        return column

    def chosen_columns(self) -> Iterator[Column]:
        options, named = self.options, self.options.named_columns()
        wanted = {name for option in CHOOSING for name in named[option]}
        unwanted = {*options.exclude, options.counts, options.weights, options.subject}
        for name in dict.fromkeys(options.columns or self.sheet.header):
            if name in unwanted or name in (options.interventions, options.time):
                continue
            column = self.column(name)
            if column.declared is Declared.NESTED:
                text = "left out, as its cells are lists or records"
                self.decisions.append(Decision("nested", text, name))
                continue
            if not (column.observed or options.keeps_missing(name) or name in options.states):
                self.decisions.append(Decision("empty", "left out, as it has no values", name))
                continue
            if options.subject is None and (repeated := repeated_identifiers(column)):
                times = "twice" if column.observed == column.variety + 1 else "more than once"
                text = (
                    f"has {counted(len(repeated), 'identifier')} {times} ({listed(repeated, 3)}): "
                    "rows on one subject are not independent"
                )
                self.decisions.append(Decision("subject", text, name, "subject"))
            if not any(name in named[option] for option in ("categorical", "ordered", "states")):
                check_one_unit(column)
            if name not in wanted and (reason := reason_to_leave_out(column)):
                self.decisions.append(Decision("identifier", reason, name, "categorical"))
            else:
                yield column

    def take_own_weights(self) -> None:
        """Whole ones are counts, as Weka takes them. An option that names their column wins."""
        name, options = self.sheet.weights, self.options
        named = {each for names in options.named_columns().values() for each in names}
        if name is None or name in named or options.like or options.counts or options.weights:
            return
        if (self.sheet.numbers(self.places[name]) % 1).any():
            self.options, option = attrs.evolve(options, weights=name), "weights"
        else:
            self.options, option = attrs.evolve(options, counts=name), "counts"
        text = f"took the file's own weights as {option}"
        self.decisions.append(Decision("own weights", text, name, "exclude"))

    def identifiers(self, earlier: Integers | None) -> Integers | None:
        """A number for each row's left-out identifiers. `earlier` is from a first reading."""
        options, numbers = self.options, None if earlier is None else earlier[self.sheet.lines - 1]
        unwanted = {*options.exclude, *self.places.keys() - (options.columns or self.places)}
        names = {each.column for each in self.decisions if each.kind == "identifier"}
        for name in self.sheet.header:
            if name in names or (name in unwanted and is_named_as_identifier(name)):
                cells = self.column(name).cells
                marks = cells.numbers if isinstance(cells, NumberCells) else cells.positions
                places = np.unique_inverse(marks).inverse_indices
                if numbers is not None:
                    places = np.unique_inverse(numbers << 32 | places + 1).inverse_indices
                numbers = places
        return numbers

    def interventions(self, names: Sequence[str], earlier: dict[str, Flags]) -> Flags | None:
        """Rows x variables: the cells that were set. `earlier` is from a first reading."""
        is_set = np.zeros((len(self.sheet.lines), len(names)), np.bool_)
        places = {as_text(name): place for place, name in enumerate(names)}
        for name in earlier.keys() & places:
            is_set[:, places[name]] = earlier[name][self.sheet.lines - 1]
        if self.options.interventions is not None:
            column, known = self.column(self.options.interventions), {*self.places, *places}
            if column.declared is Declared.NESTED:
                raise ValueError(f"the cells of {column.name!r} are lists: join each with commas")
            longest_first = "|".join(map(re.escape, sorted(known - {""}, key=len, reverse=True)))
            pattern = re.compile(f"(?:{longest_first})(?!{_IN_A_NAME})|{_IN_A_NAME}+")
            by_label = np.zeros((len(column.labels), len(names)), np.bool_)
            for number, label in enumerate(column.labels):
                named = [] if label == MISSING else pattern.findall(label)
                for name in (name for name in named if name not in known):
                    raise ValueError(
                        f"{column.first_with(label)}: {name!r}, in {column.name!r}, is no column: "
                        f"{suggestion(name, sorted(known))} (a blank says that nothing was set)"
                    )
                by_label[number, [places[name] for name in named if name in places]] = True
            is_set |= by_label[column.positions]
        return is_set if is_set.any() else None

    def group_rows(self, name: str | None) -> None:
        if name is not None:
            column = self.column(name)
            alone = len(column.labels) + np.arange(len(column.positions))
            self.subjects = np.where(column.blanks, alone, column.positions)

    def time_rows(self, clock: Clock | None) -> None:
        if self.options.time is not None:
            names = self.options.time, self.options.subject
            time, subject = (self.column(name) if isinstance(name, str) else None for name in names)
            self.timing = read_timing(self.sheet, time, subject, clock)

    def weigh_rows(self) -> None:
        if (name := self.options.counts) is not None:
            counts = self.amounts(
                name, "count", "a whole number, 0 or more (weights may be fractions)"
            )
            if counts.sum() > MAX_OBSERVATIONS:
                raise ValueError(f"the counts in {name!r} add up to over {MAX_OBSERVATIONS:,}")
            self.counts = counts.astype(np.int64) * (1 if self.counts is None else self.counts)
        if (name := self.options.weights) is not None:
            weights = self.amounts(name, "weight", "a number, 0 or more")
            self.weights = weights * (1 if self.weights is None else self.weights)
        if self.counts is not None:
            self.keep_rows(self.counts > 0, "every count is 0")
        if self.weights is not None and (unweighted := int((self.weights == 0).sum())):
            self.keep_rows(self.weights > 0, "every weight is 0")
            text = f"dropped {counted(unweighted, 'row')} with a weight of 0"
            self.decisions.append(Decision("dropped rows", text))

    def amounts(self, name: str, noun: str, wanted: str) -> Floats:
        numbers = self.sheet.numbers(self.places[name])
        is_valid = np.isfinite(numbers) & (numbers >= 0)
        if noun == "count":
            is_valid &= np.floor(numbers) == numbers
        for row in np.flatnonzero(~is_valid)[:1]:
            raise ValueError(
                f"{self.sheet.where(row)}: a {noun} in column {name!r} must be {wanted}, "
                f"not {as_text(numbers[row])!r}"
            )
        return numbers

    def drop_incomplete_rows(self, names: Sequence[str]) -> None:
        incomplete = np.zeros(len(self.sheet.lines), bool)
        missing = {}
        for column in map(self.column, names):
            if column.missing:
                missing[column.name] = column.missing
                incomplete |= column.blanks
        if missing:
            worst = max(missing, key=missing.__getitem__)
            most = f"most often in {worst!r}"
            self.keep_rows(~incomplete, f"every row has a missing value, {most}")
            text = f"dropped {counted(int(incomplete.sum()), 'row')} with a missing value, {most}"
            self.decisions.append(Decision("dropped rows", text))

    def keep_rows(self, kept: Flags, if_none: str) -> None:
        if not kept.any():
            raise ValueError(f"{self.sheet.source}: no rows are left, as {if_none}")
        if not kept.all():
            self.sheet = self.sheet.take(kept)
            self.counts = None if self.counts is None else self.counts[kept]
            self.weights = None if self.weights is None else self.weights[kept]
            self.subjects = None if self.subjects is None else self.subjects[kept]
            self.timing = self.timing and self.timing.take(kept)
