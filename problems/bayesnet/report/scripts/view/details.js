// The panel beside the graph: the chosen variable or edge, and what the evidence moved most.

const PANEL_ROWS = 200;
const MAX_MOVED = 8;
const SPARSE =
  "Most rows lack it, or lack its neighbours. For such cases its figures are extrapolated, and may " +
  "mean nothing.";
let updateChosen = () => {};

const linkTo = (variable) => button(".link", () => choose(variable, true), named(variable.name));

function drawDetails() {
  updateChosen = () => {};
  const { variable, edge } = state;
  const parts = edge ? edgeDetails(edge) : variable ? variableDetails(variable) : [];
  const back = () => choose(edge ? variable : null);
  const close = Object.assign(button(".close", back, "×"), { ariaLabel: "Close" });
  byId("chosen").replaceChildren(parts.length ? make("div", close, ...parts) : "");
  byId("about").hidden = parts.length > 0;
}

function variableDetails(variable) {
  const [marginal, figures] = [marginalOf(variable, PANEL_ROWS), make("p")];
  updateChosen = () => {
    marginal.update();
    figures.textContent = figuresOf(variable);
  };
  updateChosen();
  const entry = (edge) =>
    button(
      isShown(edge) ? ".entry" : ".entry.dim",
      () => chooseEdge(edge),
      make("span", arrowFrom(variable, edge), " ", named(otherEnd(edge, variable).name)),
      make("b", effectLabel(edge)),
      make("span.muted", edge.confidence === null ? "" : roughPercent(edge.confidence)),
    );
  const own = [...variable.edges].sort(strongestFirst);
  const card = byId(`variable-${variable.index}`).cloneNode(true);
  card.removeAttribute("id");
  card.firstElementChild.remove();
  const group = (heading, belongs) => {
    const members = own.filter(belongs);
    const column = members[0]?.confidence !== null && make("small", "confidence");
    return members.length ? [make("h4", heading, column), ...members.map(entry)] : [];
  };
  return [
    make("h3", named(variable.name)),
    marginal,
    figures,
    variable.isSparse && make("p.plain", SPARSE),
    group("Effects on it", (edge) => !edge.isLikely && edge.child === variable),
    group("Its effects on others", (edge) => !edge.isLikely && edge.parent === variable),
    group("Likely edges that it lacks", (edge) => edge.isLikely),
    make("details", make("summary", "Its distribution given its parents"), card),
  ];
}

function arrowFrom(variable, { parent, direction }) {
  return parent === variable
    ? ARROWS[direction]
    : ({ supported: "←", imposed: "⇐" }[direction] ?? "—");
}

function figuresOf(variable) {
  const answer = answerOf(variable);
  if (!variable.distribution)
    return "Its table, or an ancestor's, is unknown or too large for this page.";
  if (!answer) return "";
  if (answer.shares) {
    return answer.isSampled
      ? `Standard error ${number(100 * answer.error, undefined, 1)} points.`
      : "";
  }
  if (!answer.quantiles) return "";
  const [low, median, high] = [0.1, 0.5, 0.9].map((share) =>
    number(answer.quantiles[share * (answer.quantiles.length - 1)], answer.sd, 2),
  );
  const { measurement, skipped } = variable.distribution;
  const spike = (value, at) =>
    skipped.includes(at)
      ? ""
      : ` It is exactly ${valueText(variable, value)} in ${percent(answer.options[at] / answer.asked, true)}.`;
  return (
    `Mean ± standard deviation${skipped.length ? ", among those who are asked" : ""}; ` +
    `the mean's standard error is ${number(answer.error, undefined, 1)}. ` +
    `The median is ${median}, and 80% lie from ${low} to ${high}.` +
    (measurement.gate?.values ?? []).map(spike).join("")
  );
}

function edgeDetails(edge) {
  const { parent, child, direction, confidence, strength } = edge;
  const rules = edge.isLikely ? [] : rulesOf(edge).map(ruleText);
  const facts = rules.length
    ? ["The edge comes from a skip rule.", ...rules]
    : [`The ${meanings[direction].replace("direction", "direction is")}.`];
  if (edge.isLikely) facts.unshift("A likely edge that the network lacks, so no answer uses it.");
  if (confidence !== null && !rules.length) {
    const [joined, thisWay] = [confidence, edge.direction_confidence].map(roughPercent);
    facts.push(
      `The confidence in the edge is ${joined}, and in its pointing to ${child.name} ${thisWay},`,
      "where 50% is no preference.",
    );
  }
  if (strength !== null) facts.push(`Its strength is ${number(strength)}.`);
  return [
    make("h3", linkTo(parent), ` ${ARROWS[direction]} `, linkTo(child)),
    make("p", facts.join(" ")),
    effectOf(edge) ? effectDetails(edge) : noEffect(edge),
    edge.fit ? curveDetails(edge) : [],
    edge.counts ? countDetails(edge) : [],
  ];
}

function noEffect({ child, isLikely }) {
  const text = "No effect can be given: in cases that can exist, the parent hardly changes alone.";
  return state.effects && child.distribution && !isLikely && make("p", text);
}

function effectDetails(edge) {
  const { parent, child } = edge;
  const { error, isMixed, share, range, move, after } = effectOf(edge);
  const others = child.distribution.parents.filter((at) => at !== parent.index);
  const names = others.flatMap((at, place) => [place ? ", " : "", named(variables[at].name)]);
  const [least, most] = range.map((change) => (change < 0 ? "−" : "+") + effectSize(edge, change));
  const remarks = [
    [parent, child].some((end) => end.distribution.skipped.length)
      ? "This is among those who are asked. "
      : [],
    others.length ? ["The other parents stay as they are: ", ...names, ". "] : [],
    share < 0.9
      ? `So it is among the ${roughPercent(share)} of cases that can have both values. `
      : [],
    isMixed ? "The sign differs from case to case, so the heading gives the mean size. " : [],
    range[1] - range[0] > move / 2
      ? `For 80% of the cases the change is from ${least} to ${most}. `
      : [],
    error > 1e-9 * Math.abs(after)
      ? `The average is sampled, with a standard error of ${errorText(edge, error)}. `
      : [],
    edge.direction === "arbitrary" ? "Either may be the cause, or neither." : [],
  ];
  return [
    make("h4", `Effect in the network: ${effectLabel(edge)}`),
    make("p.plain", effectSentences(edge)),
    make("p", ...remarks),
  ];
}

function errorText(edge, error) {
  const isCategory = edge.child.states.length;
  return `${number(error * (isCategory ? 100 : 1), undefined, 1)}${isCategory ? " pts" : ""}`;
}

function countDetails({ parent, child, counts: { down, across, rows, means, skipped } }) {
  const known = means?.filter((mean) => mean !== null) ?? [];
  const span = Math.max(...known) - Math.min(...known);
  const rowOf = (row, at) => {
    const cells = row.map((count) => {
      const share = count / (total(row) || 1);
      const cell = make("td.share", whole(count), make("small", roughPercent(share)));
      cell.style.setProperty("--share", share);
      return cell;
    });
    const mean = means && make("td.number", means[at] === null ? "" : number(means[at], span, 2));
    return make("tr", make("td.given", down[at]), mean, cells);
  };
  const headings = [...(means ? ["mean"] : []), ...across].map((text) => make("th.number", text));
  const head = make("tr", make("th.given", parent.name), headings);
  return [
    make("h4", `${isWeighted ? "Weighted rows" : "Rows"} in the data, by `, named(child.name)),
    make("div.scroll", make("table.counts", make("thead", head), make("tbody", rows.map(rowOf)))),
    make(
      "p",
      `Both are known in ${counted(total(rows.map(total)), "row")}. Nothing is held fixed here.`,
      skipped > 0 && ` The ${counted(skipped, "row")} in which one is not applicable are left out.`,
    ),
  ];
}

function drawMoved() {
  const movements = variables.map(movementOf).filter(Boolean);
  const entry = ({ variable, before, after, at }) => {
    const [start, end] = [before, after].map((answer) =>
      answer.shares ? percent(answer.shares[at], answer.isSampled) : meanText(answer),
    );
    const label = after.shares ? [": ", named(variable.states[at])] : [];
    const what = make(
      "span",
      named(variable.name),
      label,
      before.asked < 0.999 && make("small", " if asked"),
    );
    return button(".entry", () => choose(variable, true), what, make("b", `${start} → ${end}`));
  };
  const most = movements
    .sort((one, other) => one.variable.isSparse - other.variable.isSparse || other.size - one.size)
    .slice(0, MAX_MOVED);
  const heading = most.length
    ? "What the evidence moved most"
    : "The evidence moves nothing noticeably.";
  const isKnown = state.evidence.size && state.posterior.answers && state.prior.answers;
  const parts = isKnown ? [make("h4", heading), ...most.map(entry), askedRemark()] : [];
  byId("moved").replaceChildren(make("div", parts));
}

/** What the evidence does to the chance of being asked, apart from what it does to the answers. */
function askedRemark() {
  const changes = variables
    .filter((variable) => priorOf(variable) && answerOf(variable))
    .map((one) => amongAsked(one, answerOf(one)).asked - amongAsked(one, priorOf(one)).asked);
  const [more, less] = [1, -1].map((sign) => changes.filter((each) => sign * each > 0.05).length);
  const text = `Apart from that, it makes ${counted(more, "question")} likelier to be asked, and ${whole(less)} less likely.`;
  return more + less > 0 && make("p", text);
}
