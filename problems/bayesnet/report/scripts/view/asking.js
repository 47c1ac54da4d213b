// Evidence, and the workers that answer it, so that the page itself never waits.

const engine = URL.createObjectURL(new Blob([byId("engine").textContent]));
const FAILURES = {
  impossible: "This evidence is impossible: the network gives it no chance. Clear some of it.",
  rare: "This evidence is impossible, or too rare for sampling to find. Clear some of it.",
  skipped: "This evidence breaks a skip rule. Clear some of it.",
  broken: "This browser could not work out the answers.",
};
const ROUGH = 0.05; // an error in standard deviations
let asked = null;

/** `progress` gathers what the worker posts. */
function ask(question, progress) {
  const worker = new Worker(engine);
  worker.onmessage = ({ data }) => {
    Object.assign(progress, data);
    if (data.isDone) worker.terminate();
    if (data.effects) showEffects(data.effects);
    else showAnswers();
  };
  worker.onerror = () => worker.onmessage({ data: { failure: "broken", isDone: true } });
  worker.postMessage({ distributions, ...question });
  return worker;
}

/** A value of undefined clears it, and no variable clears all. */
function setEvidence(variable, value) {
  if (!variable) state.evidence.clear();
  else if (value === undefined) state.evidence.delete(variable.index);
  else state.evidence.set(variable.index, value);
  asked?.terminate();
  state.posterior = {};
  if (skips.some(isBroken)) state.posterior = { failure: "skipped", isDone: true };
  else if (state.evidence.size) asked = ask({ evidence: state.evidence }, state.posterior);
  drawEvidence();
  showAnswers();
}

function drawEvidence() {
  const chips = [...state.evidence].map(([index, value]) => {
    const variable = variables[index];
    const clear = button("", () => setEvidence(variable), "×");
    clear.ariaLabel = `Clear ${variable.name}`;
    const kind = doubtAbout([index, value]) ? "span.chip.doubted" : "span.chip";
    return make(kind, linkTo(variable), " = ", named(valueText(variable, value)), clear);
  });
  const clearAll = button(".link", () => setEvidence(), "Clear all");
  const hint = [
    make("span.when-near", "Click a state or type a value, and the others update."),
    make("span.when-far", "Click a variable, or zoom in, to see probabilities and set evidence."),
  ];
  byId("evidence").replaceChildren(...(chips.length ? ["Given", ...chips, clearAll] : hint));
}

function drawStatus() {
  const { answers, error, failure, isDone } = outcome();
  const doubts = [...state.evidence].map(doubtAbout).filter(Boolean);
  const absent = variables.length - distributions.length;
  const remarks = [FAILURES[failure] ?? (answers ? accuracyText(error, isDone) : "Working…")];
  remarks.push(...doubts);
  if (absent) remarks.push(`No probabilities for ${counted(absent, "variable")}.`);
  const status = byId("status");
  status.textContent = remarks.join(" ");
  status.classList.toggle(
    "warning",
    Boolean(failure || doubts.length || (isDone && error > ROUGH)),
  );
  status.ariaBusy = !isDone;
}

function accuracyText(error, isDone) {
  if (error === null) return "Exact.";
  if (error === Infinity)
    return isDone
      ? "Sampling could not reach this evidence, so the answers may be far off."
      : "Working…";
  const sampled = [...outcome().answers.values()].filter((answer) => answer.isSampled);
  const inShares = sampled.map((answer) => 100 * (answer.optionError ?? answer.error));
  const inSds = sampled
    .filter(({ sd }) => sd > 0)
    .map((answer) => answer.error / (answer.sd + 1e-9 * Math.abs(answer.mean)));
  const limit = (errors, unit) =>
    errors.length && `${number(Math.max(1e-3, ...errors), undefined, 1)} ${unit}`;
  const hasShares = sampled.some((answer) => answer.shares || answer.options.length > 1);
  const limits = [hasShares && limit(inShares, "points"), limit(inSds, "sd")];
  const ending = !isDone ? "; refining…" : error > ROUGH ? ", so they are rough." : ".";
  return `Sampled, with standard errors up to ${limits.filter(Boolean).join(" and ") || 0}${ending}`;
}

/** Whether the evidence answers a question, and also says that it is not asked. */
function isBroken({ variable, filter, states, below, above, is_nested }) {
  const [answer, value] = [variable, filter].map((index) => state.evidence.get(index));
  if (answer === undefined || value === undefined || isSkipped(variable, answer)) return false;
  if (value === NOT_APPLICABLE) return is_nested;
  return states.includes(value) || value < (below ?? -Infinity) || value > (above ?? Infinity);
}

function isSkipped(index, value) {
  const { size, skipped } = variables[index].distribution;
  return size ? skipped.includes(value) : value === NOT_APPLICABLE;
}

/** What is amiss with a piece of evidence, if anything. */
function doubtAbout([index, value]) {
  const { name, distribution } = variables[index];
  const { measurement } = distribution;
  // Rules can also clash through a filter that is not given, which only the engine finds.
  const isSuspect = (rule) =>
    outcome().failure === "skipped"
      ? isBroken(rule)
      : outcome().failure && !isSkipped(index, value);
  const rules = skips.filter((rule) => rule.variable === index && isSuspect(rule));
  if (rules.length) return rules.map(ruleText).join(" ");
  if (!measurement || value === NOT_APPLICABLE || measurement.gate?.values.includes(value))
    return "";
  const [least, most] = measurement.data_range;
  if (least !== null && most !== null) {
    const range = [least, most].map((end) => valueText(variables[index], +end.toPrecision(6)));
    const text = `${name} is outside the data, which has ${range.join(" to ")}, so the answers are extrapolated.`;
    return value < least || value > most ? text : "";
  }
  // A network that has no record of its data is judged by its bounds, or else by its draws.
  const { quantiles = [], sd } = priorOf(variables[index]) ?? {};
  const [low, high] = [
    measurement.floor ?? quantiles[0] - sd,
    measurement.ceiling ?? quantiles.at(-1) + sd,
  ];
  return value < low || value > high ? `The value of ${name} is far from the usual ones.` : "";
}
