// What a parent does to its child while the other parents stay as they are, averaged over draws.

const MAX_EFFECT_DRAWS = 4000;
const MIN_EFFECT_DRAWS = 100;
const MAX_EFFECT_CELLS = 2e6; // draws times edges
const MAX_LEVELS = 12;
const RARE_SHARE = 0.01;
const YES = /^(yes|true|present)$/i;

/** By "parent child". `statesOf` gives a variable's labels. */
function allEffects(variables, statesOf, random) {
  const edges = sum(variables.map((variable) => variable.parents.length));
  const count = Math.round(clip(MAX_EFFECT_CELLS / edges, MIN_EFFECT_DRAWS, MAX_EFFECT_DRAWS));
  const draws = new Map(variables.map((variable) => [variable, new Float64Array(count)]));
  for (let row = 0; row < count; row++) {
    for (const variable of variables) {
      variable.draw(random);
      draws.get(variable)[row] = variable.value;
    }
  }
  // Of two states, the second counts as the higher, unless the first says yes.
  const upper = (variable) => (YES.test(statesOf(variable.index)[0]) ? 0 : 1);
  const levels = new Map(variables.map((one) => [one, levelsOf(one, draws.get(one), upper)]));
  const effects = new Map();
  for (const child of variables) {
    for (const parent of child.parents) {
      const outcomesAt = (level, state) => outcomes(child, parent, level, state, draws);
      const effect = effectOf(child, parent, levels.get(parent), outcomesAt, upper);
      if (effect) effects.set(`${parent.index} ${child.index}`, effect);
    }
  }
  return effects;
}

/** A category's states but the rare ones, or a measurement's 10th and 90th percentiles. */
function levelsOf(variable, values, upper) {
  if (variable.size === 2) return [1 - upper(variable), upper(variable)];
  if (variable.size) {
    const counts = new Array(variable.size).fill(0);
    for (const value of values) counts[value]++;
    return [...counts.keys()]
      .sort((one, other) => counts[other] - counts[one])
      .filter((state, rank) => rank < 2 || counts[state] >= RARE_SHARE * values.length)
      .slice(0, MAX_LEVELS)
      .sort((one, other) => one - other);
  }
  const sorted = values.slice().sort();
  const ends = (share) =>
    [share, 1 - share].map((q) => sorted[Math.round(q * (sorted.length - 1))]);
  const [low, high] = new Set(ends(0.1)).size > 1 ? ends(0.1) : ends(0);
  const step = 10 ** (Math.floor(Math.log10(high - low)) - 1);
  return high > low
    ? [low, high].map((end) => +(Math.round(end / step) * step).toPrecision(15))
    : [];
}

/** With the parent at a level: the child's mean chances or value, and each draw's for `state`. */
function outcomes(child, parent, level, state, draws) {
  const random = new Random(child.index); // the same noise at each level
  const others = child.parents.filter((other) => other !== parent);
  const columns = others.map((other) => draws.get(other));
  const each = new Float64Array(others.length || !child.size ? draws.get(child).length : 1);
  const means = new Float64Array(child.size || 1);
  parent.spread(level);
  for (let row = 0; row < each.length; row++) {
    for (let at = 0; at < others.length; at++) others[at].spread(columns[at][row]);
    if (child.size) {
      child.fillChances();
      for (let at = 0; at < means.length; at++) means[at] += child.chances[at] / each.length;
      each[row] = child.chances[state];
    } else {
      child.draw(random);
      means[0] += (each[row] = child.usualValue) / each.length;
    }
  }
  return { means, each };
}

/** Between the two levels that differ most, for the child's state that moves most. */
function effectOf(child, parent, levels, outcomesAt, upper) {
  if (levels.length < 2) return null;
  const means = levels.map((level) => outcomesAt(level, 0).means);
  const columns = Array.from(means[0].keys(), (state) => means.map((row) => row[state]));
  const spans = columns.map((column) => Math.max(...column) - Math.min(...column));
  const state = child.size === 2 ? upper(child) : spans.indexOf(largest(spans));
  const column = columns[state];
  const ends = [Math.min(...column), Math.max(...column)].map((end) => column.indexOf(end));
  const [from, to] = levels.length === 2 ? [0, 1] : ends;
  const [before, after] = [from, to].map((at) => outcomesAt(levels[at], state).each);
  const changes = after.map((outcome, row) => outcome - before[row]);
  const change = column[to] - column[from];
  const opposed = changes.filter((each) => each * change < 0).map(Math.abs);
  return {
    from: levels[from],
    to: levels[to],
    state,
    before: column[from],
    after: column[to],
    error: Math.sqrt(sum(changes.map((each) => (each - change) ** 2))) / changes.length,
    size: Math.abs(change),
    isSigned: parent.size <= 2 && child.size <= 2,
    isMixed: sum(opposed) > 0.2 * sum(changes.map(Math.abs)),
  };
}
