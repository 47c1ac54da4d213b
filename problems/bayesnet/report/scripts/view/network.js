// The network as the page was given it, and what the reader has done with it.

const NOT_APPLICABLE = Infinity;
const data = JSON.parse(byId("data").textContent);
const { variables, edges, distributions, skips, meanings, isWeighted } = data;

variables.forEach((variable, index) => Object.assign(variable, { index, edges: [] }));
for (const entry of distributions) variables[entry.index].distribution = entry;
for (const edge of edges) {
  edge.key = `${edge.parent} ${edge.child}`;
  [edge.parent, edge.child] = [variables[edge.parent], variables[edge.child]];
  edge.parent.edges.push(edge);
  edge.child.edges.push(edge);
}

// A column that is mostly blank, such as a test that few people took, is extrapolated.
const total = (numbers) => numbers.reduce((sum, each) => sum + each, 0);
const mostRows = (group) =>
  group.reduce(
    (most, { counts }) => Math.max(most, counts ? total(counts.rows.flat()) + counts.skipped : 0),
    0,
  );
const allRows = mostRows(edges);
for (const variable of variables) {
  const hasCounts = variable.edges.some((edge) => edge.counts);
  variable.isSparse = hasCounts && mostRows(variable.edges) < allRows / 2;
}

const state = {
  /** From a variable's index to its state's index or its value. */
  evidence: new Map(),
  /** The engine's latest word on the network with no evidence, and with the present evidence. */
  prior: {},
  posterior: {},
  effects: null,
  variable: null,
  edge: null,
  isFocused: false,
  threshold: 0,
};

const otherEnd = (edge, variable) => (edge.parent === variable ? edge.child : edge.parent);
const effectOf = (edge) => (edge.isLikely ? undefined : state.effects?.get(edge.key));
const rulesOf = ({ parent, child }) =>
  skips.filter((rule) => rule.filter === parent.index && rule.variable === child.index);
const outcome = () => (state.evidence.size ? state.posterior : state.prior);
const priorOf = (variable) => state.prior.answers?.get(variable.index);

/** Up to a half, all of the network's own edges show: alike variables split a strong edge's vote. */
function isShown({ confidence, isLikely }) {
  return (confidence ?? 1) >= state.threshold || (!isLikely && state.threshold <= 0.5);
}

function answerOf(variable) {
  return state.evidence.has(variable.index) ? undefined : outcome().answers?.get(variable.index);
}

/** The share of the cases in which a variable is asked, and its answer among them. */
function amongAsked(variable, answer) {
  const { skipped } = variable.distribution;
  if (!answer.shares || !skipped.length) return { asked: 1, ...answer };
  const own = answer.shares.map((share, at) => (skipped.includes(at) ? 0 : share));
  const asked = total(own);
  const shares = own.map((share) => share / asked);
  return { ...answer, asked, shares, error: answer.error / asked };
}

/**
 * How far the evidence moved a variable among those who are asked, from 0 to 1. Null if no further
 * than chance would, or if it leaves hardly any.
 */
function movementOf(variable) {
  const answers = [priorOf(variable), answerOf(variable)];
  if (!answers.every(Boolean) || answers[0] === answers[1]) return null;
  const [before, after] = answers.map((answer) => amongAsked(variable, answer));
  if (!(after.asked > 0.01 * before.asked)) return null;
  const changes = after.shares?.map((share, at) => share - before.shares[at]);
  const shifts = changes ?? [after.mean - before.mean];
  const most = shifts.reduce((top, shift) => Math.max(top, Math.abs(shift)), 0);
  // A mean that moves by one sd counts like a probability that moves by 0.4.
  const size = Math.min(1, changes ? most : most / (2.5 * before.sd));
  if (!(size > 0.005) || most < 4 * Math.hypot(before.error, after.error)) return null;
  const isBinary = shifts.length - variable.distribution.skipped.length === 2;
  const at = isBinary ? shifts.indexOf(Math.max(...shifts)) : shifts.map(Math.abs).indexOf(most);
  return { variable, before, after, size, at };
}
