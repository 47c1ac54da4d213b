// Sampled answers. Independent runs give the error, and are repeated larger while it is high.

const RUNS = 10;
const TOLERANCE = 0.006; // in standard deviations, which for a probability count as 0.5
const FIRST_WORK = 30e3; // of a run, in evaluated factors
const MAX_WORK = 60e6; // of all runs
const MAX_GROWTH = 8;
const BATCH = 1000;
const MIN_EFFECTIVE_SHARE = 1 / 400; // of prior draws; below it, tempering costs less
const MIN_PARTICLES = 24;
const KEPT_SHARE = 0.6; // of the particles: the effective number that a stage leaves
const SWEEPS = [8, 1000]; // the least and the most that a run may take
const MAX_SWEPT_FACTORS = 12000; // factors times sweeps, so that a huge network gets fewer
const MAX_STAGE_SWEEPS = 10;
const LAST_SWEEPS = 4;

class TooRare extends Error {}

/** Yields ever better answers for the `wanted` variables. */
function* sampledAnswers(variables, known, wanted, random) {
  const chain = new Chain(variables, known, random);
  const trials = Math.ceil(Math.min(20 * BATCH, (10 * FIRST_WORK) / (chain.members.length + 1)));
  const { effective } = weighedDraws(chain, trials);
  const isCommon = effective > Math.max(3, trials * MIN_EFFECTIVE_SHARE);
  const method = isCommon ? weighing : tempering;
  let size = isCommon ? Math.max(FIRST_WORK / variables.length, trials / effective) : MIN_PARTICLES;
  for (;;) {
    const before = chain.work;
    const runs = Array.from({ length: RUNS }, () => {
      const tally = new Tally(chain, wanted);
      method(chain, Math.ceil(size), tally);
      return tally.summary();
    });
    const answers = pooled(runs, wanted);
    const error = answers ? largest([...answers.values()].map(relativeError)) : Infinity;
    if (answers) yield answers;
    const affordable = (MAX_WORK - chain.work) / (chain.work - before);
    if (error <= TOLERANCE || affordable < 1.5) {
      if (!answers) throw new TooRare();
      return;
    }
    const needed = Math.max(2, 1.5 * (error / TOLERANCE) ** 2);
    const growth = Math.min(needed, affordable);
    size *= growth > 2 * MAX_GROWTH ? Math.min(MAX_GROWTH, Math.sqrt(growth)) : growth;
  }
}

function weighedDraws(chain, count) {
  const points = [];
  const logs = Array.from({ length: count }, () => {
    points.push(chain.drawPrior());
    return chain.likelihood(-Infinity);
  });
  return { points, ...normalised(logs) };
}

/** Likelihood weighting. Of each batch, about as many draws as count are kept. */
function weighing(chain, count, tally) {
  const batches = Math.ceil(count / BATCH);
  const size = Math.ceil(count / batches);
  for (let batch = 0; batch < batches; batch++) {
    const { points, shares, log, effective } = weighedDraws(chain, size);
    const kept = chain.random.resample(shares, Math.min(size, Math.ceil(3 * effective)));
    for (const at of kept) tally.add(points[at], log - Math.log(kept.length));
  }
}

/** Sequential Monte Carlo: the evidence comes in by degrees, with moves in between. */
function tempering(chain, count, tally) {
  let points = [];
  let likelihoods = Array.from({ length: count }, () => {
    points.push(chain.drawPrior());
    return chain.likelihood(ZERO);
  });
  let [heat, total] = [0, 0];
  const sweeps = Math.round(clip(MAX_SWEPT_FACTORS / chain.members.length, ...SWEEPS));
  for (let left = sweeps; heat < 1;) {
    const hotter = Math.max(nextHeat(likelihoods, heat), heat ** (1 - 1 / left));
    const { shares, log, effective } = normalised(
      likelihoods.map((each) => each * (hotter - heat)),
    );
    if (log === -Infinity) return;
    tally.lags = effective < 2; // in the last stage, which takes whatever heat is left
    const chosen = chain.random.resample(shares, count);
    const before = chosen.map((at) => likelihoods[at]);
    points = chosen.map((at) => points[at]);
    [heat, total] = [hotter, total + log];
    // Points that lag behind the heat do so in every run, so no error would show it.
    for (let sweep = 0; sweep < MAX_STAGE_SWEEPS; sweep++) {
      likelihoods = chain.sweep(points, heat);
      const jump = average(likelihoods.map((each, at) => (each - before[at]) ** 2));
      if (--left < sweeps / 3 || jump >= variance(likelihoods)) break;
    }
  }
  const first = average(likelihoods);
  for (let sweep = 0; sweep < LAST_SWEEPS; sweep++) {
    if (sweep) likelihoods = chain.sweep(points, 1);
    for (const point of points) {
      chain.load(point);
      if (chain.likelihood(-Infinity) > -Infinity) tally.add(point, total);
    }
  }
  const spread = Math.sqrt(variance(likelihoods));
  tally.lags ||= average(likelihoods) - first > spread + 1e-9 * (1 + Math.abs(first));
}

/** The highest that leaves enough particles, by bisection of its logarithm. */
function nextHeat(likelihoods, heat) {
  const leavesEnough = (next) =>
    normalised(likelihoods.map((each) => each * (next - heat))).effective >=
    KEPT_SHARE * likelihoods.length;
  let [low, high] = [heat || 1e-30, Math.min(1, 4 * heat || 1)];
  if (leavesEnough(high)) return high;
  for (let round = 0; round < 12; round++) {
    const middle = Math.sqrt(low * high);
    if (leavesEnough(middle)) low = middle;
    else high = middle;
  }
  return low;
}
