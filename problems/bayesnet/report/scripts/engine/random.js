// Seeded random numbers, and choosing among weighted points.

/** Doty-Humphrey's small fast counting generator. */
class Random {
  constructor(seed) {
    this.words = Int32Array.of(0, seed, 0, 1);
    for (let round = 0; round < 20; round++) this.uniform();
  }

  /** Strictly between 0 and 1. */
  uniform() {
    const words = this.words;
    const next = (words[0] + words[1] + words[3]++) | 0;
    words[0] = words[1] ^ (words[1] >>> 9);
    words[1] = words[2] + (words[2] << 3);
    words[2] = ((words[2] << 21) | (words[2] >>> 11)) + next;
    return ((next >>> 0) + 0.5) / 2 ** 32;
  }

  normal() {
    return Math.sqrt(-2 * Math.log(this.uniform())) * Math.cos(2 * Math.PI * this.uniform());
  }

  below(count) {
    return Math.floor(this.uniform() * count);
  }

  /** Systematic resampling: `count` positions, each as often as its share says. */
  resample(shares, count) {
    const chosen = [];
    const start = this.uniform();
    let reached = 0;
    shares.forEach((share, position) => {
      reached += share * count;
      while (start + chosen.length < reached && chosen.length < count) chosen.push(position);
    });
    return chosen;
  }
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), -Infinity);
const average = (numbers) => sum(numbers) / numbers.length;
const variance = (numbers, mean = average(numbers)) =>
  average(numbers.map((one) => (one - mean) ** 2));
const clip = (number, low, high) => Math.min(Math.max(number, low), high);

/** From logarithms of weights: their shares, the logarithm of their mean, and how many count. */
function normalised(logs) {
  const top = largest(logs);
  if (!(top > -Infinity)) return { shares: logs.map(() => 0), log: -Infinity, effective: 0 };
  const weights = logs.map((log) => Math.exp(log - top));
  const total = sum(weights);
  const shares = weights.map((weight) => weight / total);
  const effective = 1 / sum(shares.map((share) => share * share));
  return { shares, log: top + Math.log(total / logs.length), effective };
}
