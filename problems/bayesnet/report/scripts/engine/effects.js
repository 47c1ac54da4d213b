// What a parent does to its child while the other parents stay as they are. It is averaged over
// the drawn cases in which both are asked, and in which the parent can have both of two levels.

const EFFECT_DRAWS = [1000, 10000]; // the least and the most
const EFFECT_CASES = [100, 4000]; // of those, in an average
const EFFECT_WORK = 500e3; // cases times edges
const SCOUTS = 1 / 8; // of the cases, which choose the levels
const MAX_LEVELS = 17;
const MAX_STATE_LEVELS = 31;
const DRAWS_A_LEVEL = 100;
const RARE_SHARE = 0.01; // of a state that is no level
const IMPOSSIBLE_SHARE = 0.05; // of the draws that independence would give a pair of values
const OPPOSED_SHARE = 0.2; // of a change, from which the other way is worth saying
const YES = /^(yes|true|present)$/i;

/** By "parent child". `statesOf` gives a variable's labels. */
function allEffects(variables, statesOf, random) {
  const edges = sum(variables.map((variable) => variable.parents.length));
  const cases = Math.round(clip(EFFECT_WORK / edges, ...EFFECT_CASES));
  const count = clip(8 * cases, ...EFFECT_DRAWS);
  const draws = variables.map(() => new Float64Array(count));
  for (let row = 0; row < count; row++) {
    variables.forEach((variable, at) => {
      variable.draw(random);
      draws[at][row] = variable.value;
    });
  }
  const columns = new Map(
    variables.map((one, at) => [one, new Column(one, draws[at], statesOf(one.index))]),
  );
  const effects = new Map();
  for (const child of variables) {
    const family = child.parents.map((parent) => columns.get(parent));
    for (const parent of family) {
      const others = family.filter((other) => other !== parent);
      const effect = new Comparison(columns.get(child), parent, others).effect(cases);
      if (effect) effects.set(`${parent.variable.index} ${child.index}`, effect);
    }
  }
  return effects;
}

const quantile = (sorted, share) => sorted[Math.round(share * (sorted.length - 1))];

/** A variable's draws, each in a group: its state, or its tenth of the numbers, or "not asked". */
class Column {
  constructor(variable, values, labels) {
    Object.assign(this, { variable, values });
    const asked = values.filter((value) => variable.isAsked(value)).sort();
    const cuts = Array.from({ length: 11 }, (_, at) => quantile(asked, at / 10));
    // A value that fills several tenths gets a group of its own.
    const tenthOf = (value) =>
      2 * pieceOf(value, cuts) + (value === cuts[pieceOf(value, cuts) - 1]);
    const groupOf = (value) => (value === NOT_APPLICABLE ? 20 : tenthOf(value));
    this.groups = Int32Array.from(variable.size ? values : values.map(groupOf));
    this.groupCount = variable.size || 21;
    this.sd = Math.sqrt(variance(asked.map((value) => variable.counted(value))));
    // Of two states, the second counts as the higher, unless the first says yes.
    this.states = [...labels.keys()].filter((state) => variable.isAsked(state));
    if (this.states.length === 2 && YES.test(labels[this.states[0]])) this.states.reverse();
  }

  /** The states but the rare ones, or some percentiles from the 10th to the 90th, rounded. */
  levelsAmong(rows) {
    const { variable, states } = this;
    const sorted = Float64Array.from(rows, (row) => this.values[row]).sort();
    if (variable.size) {
      const counts = new Array(variable.size).fill(0);
      for (const state of sorted) counts[state]++;
      const isPossible = (state) => counts[state] || rows.length === this.values.length;
      const common = states
        .filter(isPossible)
        .sort((one, other) => counts[other] - counts[one])
        .filter((state, rank) => rank < 2 || counts[state] >= RARE_SHARE * rows.length)
        .slice(0, MAX_STATE_LEVELS);
      return states.filter((state) => common.includes(state));
    }
    const steps = Math.round(clip(rows.length / DRAWS_A_LEVEL, 3, MAX_LEVELS)) - 1;
    const percentiles = (values) =>
      Array.from({ length: steps + 1 }, (_, at) => quantile(values, 0.1 + (0.8 * at) / steps));
    let levels = percentiles(sorted);
    if (levels[0] === levels.at(-1)) {
      const rest = sorted.filter((value) => value !== levels[0]);
      if (!rest.length) return [];
      levels = [...Float64Array.of(levels[0], ...percentiles(rest)).sort()];
    }
    const digit = 10 ** (Math.floor(Math.log10(levels.at(-1) - levels[0])) - 1);
    const step = Math.max(digit, 10 ** Math.floor(Math.log10(variable.step)));
    const rounded = (level) =>
      variable.specials.includes(level)
        ? level
        : +(Math.round(level / step) * step).toPrecision(15);
    return [...new Set(levels.map((level) => clip(rounded(level), ...variable.range)))].sort(
      (one, other) => one - other,
    );
  }

  /** The sides of levels that a draw is at or next to: 2 * place for below, and 1 more for above. */
  sidesOf(row, levels) {
    const value = this.values[row];
    if (levels.includes(value)) return [0, 1].map((side) => 2 * levels.indexOf(value) + side);
    if (this.variable.size) return [];
    const piece = pieceOf(value, levels);
    const side = Math.floor(2 * shareOf(value, levels, piece)) + 1;
    return side >= 0 && side < 4 ? [2 * piece + side] : [];
  }
}

/** One edge, given the columns of its ends and of the child's other parents. */
class Comparison {
  constructor(child, parent, others) {
    Object.assign(this, { child, parent, others });
    const isAsked = ({ variable, values }, row) => variable.isAsked(values[row]);
    this.rows = [...child.values.keys()].filter(
      (row) => isAsked(child, row) && isAsked(parent, row),
    );
    this.levels = this.rows.length ? parent.levelsAmong(this.rows) : [];
    const sides = this.rows.map((row) => parent.sidesOf(row, this.levels));
    this.meetings = others.map((other) => this.meetingsWith(other, sides));
  }

  /**
   * Levels x the other parent's groups: false where the draws all but never have the two. They must
   * have them on both sides of a level, or one next to a skip rule's cut would pass.
   */
  meetingsWith({ groups, groupCount }, sides) {
    const counts = Array.from(
      { length: 2 * this.levels.length },
      () => new Float64Array(groupCount),
    );
    const shares = new Float64Array(groupCount);
    this.rows.forEach((row, at) => {
      shares[groups[row]] += 1 / this.rows.length;
      for (const side of sides[at]) counts[side][groups[row]]++;
    });
    const totals = counts.map(sum);
    // Where chance alone would often leave none, the draws rule nothing out.
    const meets = (side, group, expected = totals[side] * shares[group]) =>
      expected < 5 || counts[side][group] > IMPOSSIBLE_SHARE * expected;
    return this.levels.map((_, place) =>
      Array.from(shares.keys(), (group) => meets(2 * place, group) && meets(2 * place + 1, group)),
    );
  }

  canHave(row, place) {
    return this.others.every((other, at) => this.meetings[at][place][other.groups[row]]);
  }

  /** The child's chances or its mean in a case, with the parent at a level. NaN beyond its data. */
  outcome(row, place) {
    for (const { variable, values } of this.others) variable.value = values[row];
    this.parent.variable.value = this.levels[place];
    const { variable, sd } = this.child;
    const outcome = variable.expected();
    if (variable.size) return outcome;
    const mean = clip(outcome[0], ...variable.range);
    return [Math.abs(mean - outcome[0]) <= sd / 20 ? mean : NaN]; // a near miss is the fit's noise
  }

  /**
   * For each two levels and each state of the child: the cases' mean change and its mean size,
   * times the root of their number, which weighs a wide contrast against one that more can have.
   */
  scout(rows) {
    const outcomes = this.levels.map((_, place) =>
      rows.map((row) => (this.canHave(row, place) ? this.outcome(row, place) : null)),
    );
    const { states, variable } = this.child;
    const pairs = [];
    for (const state of !variable.size ? [0] : states.length === 2 ? [states[1]] : states) {
      outcomes.forEach((after, to) => {
        outcomes.slice(0, to).forEach((before, from) => {
          let [change, move, count] = [0, 0, 0];
          for (let at = 0; at < rows.length; at++) {
            const step = before[at] && after[at] ? after[at][state] - before[at][state] : NaN;
            if (Number.isNaN(step)) continue;
            count++;
            change += step;
            move += Math.abs(step);
          }
          const root = Math.sqrt(count);
          if (count) pairs.push({ from, to, state, change: change / root, move: move / root });
        });
      });
    }
    return pairs;
  }

  /** Between the two levels, and for the child's state, that move the cases most. */
  effect(most) {
    if (this.levels.length < 2) return null;
    const cases = this.others.length ? most : 1;
    const scouts = (SCOUTS * cases) / Math.max(1, this.child.states.length / 10);
    const pairs = this.scout(this.rows.slice(0, Math.ceil(scouts)));
    if (!pairs.length) return null;
    const best = (worth) => pairs.reduce((top, pair) => (worth(pair) > worth(top) ? pair : top));
    const main = best((pair) => pair.move);
    const opposed = (pair) =>
      pair.state === main.state ? -Math.sign(main.change) * pair.change : 0;
    const isTurned = this.parent.states.length > 2 && main.change < 0;
    const effect = this.measured(
      isTurned ? { ...main, from: main.to, to: main.from } : main,
      cases,
    );
    if (!effect) return null;
    const turns = !this.parent.variable.size && opposed(best(opposed)) > OPPOSED_SHARE * main.move;
    return {
      ...effect,
      turn: turns ? this.measured(best(opposed), cases) : null,
      // A mean that moves by one sd counts like a probability that moves by 0.4.
      size: effect.move / (this.child.variable.size ? 1 : 2.5 * this.child.sd) || 0,
      isSigned: this.parent.states.length <= 2 && this.child.states.length <= 2,
    };
  }

  measured({ from, to, state }, cases) {
    const rows = this.rows.filter((row) => this.canHave(row, from) && this.canHave(row, to));
    const outcomes = rows
      .slice(0, cases)
      .map((row) => [from, to].map((place) => this.outcome(row, place)[state]))
      .filter((both) => !both.some(Number.isNaN));
    if (!outcomes.length) return null;
    const [before, after] = [0, 1].map((end) => average(outcomes.map((both) => both[end])));
    const changes = Float64Array.from(outcomes, (both) => both[1] - both[0]).sort();
    const move = average(changes.map(Math.abs));
    return {
      from: this.levels[from],
      to: this.levels[to],
      state,
      before,
      after,
      move,
      error: Math.sqrt(variance(changes) / changes.length),
      range: [0.1, 0.9].map((share) => quantile(changes, share)),
      share: rows.length / this.rows.length,
      isMixed: move - Math.abs(after - before) > 2 * OPPOSED_SHARE * move,
    };
  }
}
