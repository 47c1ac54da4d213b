// From the weighted points of several runs to answers with standard errors.

const KEPT_VALUES = 1000; // of a measurement in each run, for its quantiles
const QUANTILES = 200;

/** One run's weighted sums: of a variable's options, and then of a measurement's numbers. */
class Tally {
  constructor(chain, wanted) {
    this.chain = chain;
    this.logs = [];
    this.origin = -Infinity; // the logarithm of a weight of 1
    this.lags = false; // whether its points were still on their way to the evidence
    const barren = new Set(chain.barren);
    this.entries = wanted.map((variable) => ({
      variable,
      isBarren: barren.has(variable),
      sums: new Float64Array(variable.chances.length + !variable.size),
      values: [],
    }));
  }

  /** Complete a point by drawing the variables that have no known descendant, and count it. */
  add(point, log) {
    const { chain } = this;
    chain.load(point);
    for (const variable of chain.barren) variable.draw(chain.random);
    chain.work += chain.barren.length + chain.blanks.length;
    if (log > this.origin) {
      const shrinkage = Math.exp(this.origin - log);
      for (const entry of this.entries) entry.sums = entry.sums.map((total) => total * shrinkage);
      this.origin = log;
    }
    this.logs.push(log);
    const weight = Math.exp(log - this.origin);
    for (const { variable, isBarren, sums, values } of this.entries) {
      if (variable.size && isBarren) {
        for (let at = 0; at < sums.length; at++) sums[at] += weight * variable.chances[at];
      } else sums[variable.option] += weight;
      if (variable.size) continue;
      values.push(variable.value);
      if (variable.isAsked(variable.value))
        sums[sums.length - 1] += weight * variable.counted(variable.value);
    }
  }

  /** The logarithm of the run's weight, and each variable's means, variance and some values. */
  summary() {
    const { shares, log } = normalised(this.logs);
    const total = log + Math.log(this.logs.length);
    const kept = this.chain.random.resample(shares, KEPT_VALUES);
    const parts = this.entries.map(({ variable, sums, values }) => {
      const means = sums.map((each) => each * Math.exp(this.origin - total));
      if (variable.size) return { means };
      const mean = means.at(-1) / askedShare(variable, means.slice(0, -1)) || 0;
      const square = (value, at) =>
        variable.isAsked(value) ? shares[at] * (variable.counted(value) - mean) ** 2 : 0;
      const numbers = kept.map((at) => values[at]).filter((value) => variable.isAsked(value));
      return { means, mean, squares: sum(values.map(square)), values: numbers };
    });
    return { log: total, parts, lags: this.lags };
  }
}

const askedShare = ({ skipped }, shares) => sum(shares.filter((_, at) => !skipped.includes(at)));

/**
 * Each run counts by its estimate of the evidence's probability. The errors are the jackknife's,
 * and so are large if one run outweighs the rest. Null unless two runs found something.
 */
function pooled(summaries, wanted) {
  const runs = summaries.filter((run) => run.log > -Infinity);
  if (runs.length < 2) return null;
  const without = (left) => normalised(runs.map((run) => (run === left ? -Infinity : run.log)));
  const [shares, ...leftOut] = [null, ...runs].map((left) => without(left).shares);
  // Runs that agree say nothing of how far they all still have to go.
  const lag = sum(runs.map((run, at) => shares[at] * run.lags)) > 0.5 ? Infinity : 0;
  const answer = (variable, place) => {
    const parts = runs.map((run) => run.parts[place]);
    const pool = (weights, of) => sum(parts.map((part, run) => weights[run] * of(part)));
    const [means, ...others] = [shares, ...leftOut].map((weights) =>
      Array.from(parts[0].means, (_, at) => pool(weights, (part) => part.means[at])),
    );
    const errorOf = (figure) => lag + Math.sqrt(variance(others.map(figure)) * (runs.length - 1));
    const optionsOf = (each) => each.slice(0, variable.chances.length);
    const optionError = largest(optionsOf(means).map((_, at) => errorOf((each) => each[at])));
    if (variable.size) return { shares: means, error: optionError, isSampled: true };

    // A measurement's figures are those of the cases in which it is asked.
    const askedOf = (each) => askedShare(variable, optionsOf(each));
    const meanOf = (each) => each.at(-1) / askedOf(each);
    const [mean, asked, quantiles] = [meanOf(means), askedOf(means), quantilesOf(parts, shares)];
    const found = { options: optionsOf(means), optionError, asked, error: lag, isSampled: true };
    if (quantiles[0] === undefined || !others.every(askedOf)) return found;
    const squares = (part) => part.squares + askedOf(part.means) * (part.mean - mean) ** 2;
    const sd = Math.sqrt(pool(shares, squares) / asked);
    return { ...found, mean, sd, quantiles, error: errorOf(meanOf) };
  };
  return new Map(wanted.map((variable, place) => [variable.index, answer(variable, place)]));
}

/** At even steps from 0 to 1. */
function quantilesOf(parts, shares) {
  const top = largest(shares);
  const thinned = ({ values }, run) => {
    const rate = shares[run] / top;
    return values.filter((_, at) => Math.floor((at + 1) * rate) > Math.floor(at * rate));
  };
  const sorted = Float64Array.from(parts.flatMap(thinned)).sort();
  const at = (_, step) => sorted[Math.round((step / QUANTILES) * (sorted.length - 1))];
  return Array.from({ length: QUANTILES + 1 }, at);
}

/**
 * In standard deviations. A question that few are asked counts for less. A constant's mean and sd
 * differ from the truth by rounding alone.
 */
function relativeError({ shares, mean = 0, sd = 1, asked, error, optionError }) {
  if (shares) return 2 * error;
  return Math.max(2 * optionError, (error * Math.sqrt(asked)) / (sd + 1e-9 * Math.abs(mean)) || 0);
}
