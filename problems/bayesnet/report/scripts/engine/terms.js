// Sums of terms and warps, read from the entries that a .json file has for them.

const NOT_APPLICABLE = Infinity;

/** The piece between two knots that holds a point. The outer pieces go on without end. */
function pieceOf(point, knots) {
  let low = 0;
  for (let high = knots.length - 1; high - low > 1;) {
    const middle = (low + high) >> 1;
    if (knots[middle] <= point) low = middle;
    else high = middle;
  }
  return low;
}

const shareOf = (point, knots, piece) => (point - knots[piece]) / (knots[piece + 1] - knots[piece]);

function interpolate(point, source, target) {
  const piece = pieceOf(point, source);
  return target[piece] + shareOf(point, source, piece) * (target[piece + 1] - target[piece]);
}

class Warp {
  constructor(entry) {
    this.values = Float64Array.from(entry?.values ?? [0, 1]);
    this.scores = Float64Array.from(entry?.scores ?? [0, 1]);
    this.logSlopes = this.values
      .slice(1)
      .map((end, at) =>
        Math.log((this.scores[at + 1] - this.scores[at]) / (end - this.values[at])),
      );
  }

  forward(value) {
    return interpolate(value, this.values, this.scores);
  }

  inverse(score) {
    return interpolate(score, this.scores, this.values);
  }

  logSlope(value) {
    return this.logSlopes[pieceOf(value, this.values)];
  }
}

/** An entry for each state of a parent, or for each knot and then for "not applicable". */
class Axis {
  constructor(parent, { knots, can_skip }) {
    this.parent = parent;
    this.knots = knots ? Float64Array.from(knots) : null;
    this.length = knots ? knots.length + can_skip : parent.size;
    this.value = NaN;
    this.entry = 0;
    this.share = 0.0; // of the way to the next entry
  }

  /** Find the parent's present value. */
  locate() {
    const { knots, parent } = this;
    if (parent.value === this.value) return;
    const value = (this.value = parent.value);
    const isBetween = knots !== null && value !== NOT_APPLICABLE;
    this.entry = isBetween ? pieceOf(value, knots) : knots ? knots.length : value | 0;
    this.share = isBetween ? shareOf(value, knots, this.entry) : 0;
  }
}

class Sum {
  constructor(terms, parents, outputs) {
    this.totals = new Float64Array(outputs);
    this.terms = terms.map(({ axes, table }) => ({
      axes: axes.map((axis) => new Axis(parents[axis.parent], axis)),
      table: Float64Array.from(table.flat(Infinity)),
    }));
  }

  /** The outputs at the parents' present values, in an array that the next call overwrites. */
  evaluate() {
    for (let at = 0; at < this.totals.length; at++) this.totals[at] = 0;
    for (const term of this.terms) addTerm(this.totals, term, 0, 0, 1);
    return this.totals;
  }
}

/** Add the entries around the parents' values, by weights that are linear along each axis. */
function addTerm(totals, term, depth, row, weight) {
  if (depth === term.axes.length) {
    const start = row * totals.length;
    for (let at = 0; at < totals.length; at++) totals[at] += weight * term.table[start + at];
    return;
  }
  const axis = term.axes[depth];
  axis.locate();
  const lower = row * axis.length + axis.entry;
  addTerm(totals, term, depth + 1, lower, weight * (1 - axis.share));
  if (axis.share) addTerm(totals, term, depth + 1, lower + 1, weight * axis.share);
}
