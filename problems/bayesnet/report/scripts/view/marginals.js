// A variable's marginal, as bars to click or as a histogram with a field to type in.

const BINS = 24;
const NOT_A_NUMBER = "Type a number such as 1,234.5, with a decimal point and no units.";

/** An element with an `update` method. Of many states, it shows the likeliest that fit `rows`. */
function marginalOf(variable, rows) {
  if (!variable.distribution) return Object.assign(make("p", "no probabilities"), { update() {} });
  return variable.states.length ? stateBars(variable, rows) : histogram(variable);
}

function stateBars(variable, room) {
  const { states, index } = variable;
  const count = states.length > room ? room - 1 : states.length;
  const rows = Array.from({ length: count }, () => make("button.state", named(""), make("span")));
  const rest = make("div.rest", `${whole(states.length - count)} more…`, make("span"));
  const element = make("div.marginal", rows, count < states.length && rest);
  element.update = () => {
    const [given, answer, prior] = [
      state.evidence.get(index),
      answerOf(variable),
      priorOf(variable),
    ];
    const rank = (at) => (at === given ? 2 : ((answer ?? prior)?.shares[at] ?? 0));
    const ranked = [...states.keys()].sort((one, other) => rank(other) - rank(one));
    const shown = ranked.slice(0, count).sort((one, other) => one - other);
    shown.forEach((at, place) => updateRow(rows[place], variable, at, (each) => each.shares[at]));
    const hidden = ranked.slice(count).reduce((total, at) => total + (answer?.shares[at] ?? 0), 0);
    rest.lastChild.textContent = answer ? percent(hidden, answer.isSampled) : "";
  };
  return element;
}

/** A bar to click for one value, whose share `shareIn` finds in an answer. */
function updateRow(row, variable, value, shareIn) {
  const [answer, prior] = [answerOf(variable), priorOf(variable)];
  const [label, isGiven] = [
    valueText(variable, value),
    state.evidence.get(variable.index) === value,
  ];
  row.firstChild.textContent = label;
  row.lastChild.textContent = answer
    ? percent(shareIn(answer), answer.isSampled)
    : isGiven
      ? "✓"
      : "";
  row.title = isGiven ? "Click to clear" : `Given that ${variable.name} is ${label}…`;
  row.ariaPressed = isGiven;
  row.style.setProperty("--share", answer ? shareIn(answer) : 0);
  row.style.setProperty("--prior", prior ? shareIn(prior) : 0);
  row.classList.toggle("compared", Boolean(answer && prior && answer !== prior));
  row.onclick = () => setEvidence(variable, isGiven ? undefined : value);
}

function histogram(variable) {
  const bars = Array.from({ length: BINS }, () => make("i"));
  const [chart, summary, field] = [make("div.histogram", bars), make("span"), make("input")];
  Object.assign(field, { placeholder: "set…", ariaLabel: `The value of ${variable.name}` });
  const [skip] = variable.distribution.skipped;
  const skipRow = skip >= 0 && make("button.state", named("not applicable"), make("span"));
  const element = make("div.marginal", chart, make("div.value", summary, field), skipRow);
  let written;
  field.onchange = () => {
    const text = field.value.trim();
    written = Number.isFinite(readNumber(text)) ? readNumber(text) : undefined;
    field.setCustomValidity(text && written === undefined ? NOT_A_NUMBER : "");
    setEvidence(variable, written);
    field.reportValidity();
  };
  element.update = () => {
    const given = state.evidence.get(variable.index);
    const [answer, prior] = [answerOf(variable), priorOf(variable)];
    if (given !== written) {
      field.value = Number.isFinite((written = given)) ? given : "";
      field.setCustomValidity("");
    }
    summary.textContent = answer?.quantiles
      ? meanAndSd(answer)
      : Number.isFinite(given)
        ? "given"
        : "";
    if (skipRow) updateRow(skipRow, variable, NOT_APPLICABLE, (each) => each.options[skip]);
    if (!field.validity.valid) summary.textContent = "not a number";
    const shown = Number.isFinite(given) ? new Array(5).fill(given) : answer?.quantiles;
    const ends = [shown, prior?.quantiles].flatMap((each) => (each ? [each[2], each.at(-3)] : []));
    const [low, high] = [Math.min(...ends), Math.max(...ends)];
    const [now, before] = [shown, prior?.quantiles].map((each) => binned(each ?? [], low, high));
    const top = Math.max(...before, ...(answer ? now : [])) || 1;
    bars.forEach((bar, at) => {
      bar.style.setProperty("--share", Math.min(1, now[at] / top));
      bar.style.setProperty("--prior", before[at] / top);
    });
    [chart.dataset.low, chart.dataset.high] = [low, high].map((end) =>
      ends.length ? number(end, high - low) : "",
    );
  };
  return element;
}

const meanAndSd = (answer) => `${meanText(answer)} ± ${number(answer.sd, answer.sd, 2)}`;

/** Each bin's share, with an even share spread between each two quantiles. */
function binned(quantiles, low, high) {
  const shares = new Array(BINS).fill(0);
  const places = quantiles.map((value) => ((value - low) / (high - low || 1)) * (BINS - 1e-6));
  places.slice(1).forEach((end, step) => {
    const start = places[step];
    for (let at = Math.max(0, Math.floor(start)); at <= end && at < BINS; at++) {
      const part = end > start ? (Math.min(end, at + 1) - Math.max(start, at)) / (end - start) : 1;
      shares[at] += part / (places.length - 1);
    }
  });
  return shares;
}
