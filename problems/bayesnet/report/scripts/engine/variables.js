// The network's variables: each has a table, a softmax, or a measurement that may have a gate.

const RULED_OUT = -30; // a skip rule is a sharp term, and a log chance below this stands for 0
// The trapezoid rule for a standard normal.
const NODES = Array.from({ length: 17 }, (_, at) => at / 2 - 4);
const NODE_WEIGHTS = normalised(NODES.map((node) => -(node * node) / 2)).shares;

/**
 * A variable with its present value. Its options are a category's states, or a measurement's
 * special values and then the rest, where it also has a score on its warped scale.
 */
class Variable {
  constructor({ index, size, skipped, usual = [], table, log_odds, measurement }, parents) {
    const { gate, mean, log_spread, warp, shape, floor, ceiling, step, data_range } =
      measurement ?? {};
    this.index = index;
    this.size = size;
    this.parents = parents;
    this.skipped = skipped; // the options that are "not applicable"
    this.specials = (gate?.values ?? []).map((value, at) =>
      skipped.includes(at) ? NOT_APPLICABLE : value,
    );
    this.option = 0;
    this.score = this.value = this.mean = this.spread = NaN;
    this.chances = new Float64Array(size || this.specials.length + 1).fill(1);
    const sharp = (chance) => (this.ruled(Math.log(chance)) > -Infinity ? chance : 0);
    this.table = table ? Float64Array.from(table.flat(), sharp) : null;
    const odds = log_odds ?? gate?.log_odds;
    this.logOdds = odds ? new Sum(odds, parents, this.chances.length) : null;

    [this.means, this.logSpreads] = [mean, log_spread].map(
      (terms) => new Sum(terms ?? [], parents, 1),
    );
    [this.warp, this.shape] = [new Warp(warp), new Warp(shape)];
    this.residuals = NODES.map((node) => this.shape.inverse(node));
    [this.floor, this.ceiling, this.step] = [floor ?? -Infinity, ceiling ?? Infinity, step ?? 0];
    this.range = [data_range?.[0] ?? -Infinity, data_range?.[1] ?? Infinity];
    this.usual = [usual[0] ?? -Infinity, usual[1] ?? Infinity];
  }

  hasScore(option = this.option) {
    return !this.size && option === this.specials.length;
  }

  set(option, score) {
    this.option = option;
    this.score = this.hasScore() ? score : NaN;
    this.value = this.size ? option : this.hasScore() ? this.valueAt(score) : this.specials[option];
  }

  valueAt(score) {
    return clip(this.warp.inverse(score), this.floor, this.ceiling);
  }

  setValue(value) {
    const special = this.specials.indexOf(value);
    const option = this.size ? value : special < 0 ? this.specials.length : special;
    this.set(option, this.warp.forward(value));
    this.value = value;
  }

  isAsked(value) {
    return this.size ? !this.skipped.includes(value) : value !== NOT_APPLICABLE;
  }

  /** A value as it counts in a mean, which one far outlier must not decide. */
  counted(value) {
    return clip(value, this.usual[0], this.usual[1]);
  }

  get tableRow() {
    let row = 0;
    for (const parent of this.parents) row = row * parent.size + parent.value;
    return row * this.size;
  }

  /** Put each option's probability in `chances`. Return the logarithm of that of `option`. */
  fillChances(option = 0) {
    const chances = this.chances;
    if (this.table) {
      const start = this.tableRow;
      for (let at = 0; at < chances.length; at++) chances[at] = this.table[start + at];
      return Math.log(chances[option]);
    }
    if (!this.logOdds) return 0;
    const odds = this.logOdds.evaluate();
    let top = -Infinity;
    let total = 0;
    for (let at = 0; at < odds.length; at++) top = Math.max(top, odds[at]);
    for (let at = 0; at < odds.length; at++) total += chances[at] = Math.exp(odds[at] - top);
    for (let at = 0; at < odds.length; at++) chances[at] /= total;
    return this.ruled(odds[option] - top - Math.log(total));
  }

  ruled(log) {
    return log < RULED_OUT && this.skipped.length ? -Infinity : log;
  }

  locate() {
    this.mean = this.means.evaluate()[0];
    this.spread = Math.exp(this.logSpreads.evaluate()[0]);
  }

  /** How far the score is from its mean, in spreads. */
  residual() {
    this.locate();
    return (this.score - this.mean) / this.spread;
  }

  /** Of the option and the score given the parents, up to a constant. */
  logFactor() {
    if (this.table) return Math.log(this.table[this.tableRow + this.option]);
    const log = this.fillChances(this.option);
    if (!this.hasScore()) return log;
    const residual = this.residual();
    const normal = this.shape.forward(residual);
    return log - (normal * normal) / 2 + this.shape.logSlope(residual) - Math.log(this.spread);
  }

  /** Take the value that this noise gives. */
  realise(uniform, normal) {
    let option = 0;
    this.fillChances();
    for (let at = 0; at < this.chances.length && uniform >= 0; at++) {
      if (this.chances[at] > 0) option = at;
      uniform -= this.chances[at];
    }
    if (!this.hasScore(option)) return this.set(option, NaN);
    this.locate();
    this.set(option, this.mean + this.spread * this.shape.inverse(normal));
  }

  draw(random) {
    this.realise(random.uniform(), this.size ? 0 : random.normal());
  }

  /** Given the parents, and that it is asked: a category's chances, or a measurement's mean. */
  expected() {
    this.fillChances();
    const chances = Array.from(this.chances);
    for (const option of this.skipped) chances[option] = 0;
    const asked = sum(chances);
    if (this.size) return chances.map((chance) => chance / asked);
    this.locate();
    let mean = 0;
    for (let at = 0; at < NODES.length; at++) {
      const value = this.valueAt(this.mean + this.spread * this.residuals[at]);
      mean += chances.at(-1) * NODE_WEIGHTS[at] * this.counted(value);
    }
    this.specials.forEach((value, at) => (mean += chances[at] && chances[at] * value));
    return [mean / asked];
  }
}

/** Entries and result alike have parents before their children. */
function readVariables(entries) {
  const variables = new Map();
  for (const entry of entries) {
    const parents = entry.parents.map((parent) => variables.get(parent));
    variables.set(entry.index, new Variable(entry, parents));
  }
  return [...variables.values()];
}

function withAncestors(variables) {
  const found = new Set(variables);
  for (const variable of found) for (const parent of variable.parents) found.add(parent);
  return found;
}
