// The boxes and the lines of the graph.

const NODE_ROWS = 6;
const ruler = Object.assign(make("canvas").getContext("2d"), { font: "100px system-ui" });
let [nodes, lines] = [[], []];

function svg(tag, attributes, ...children) {
  const element = document.createElementNS(byId("lines").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function drawGraph() {
  const layout = state.isFocused
    ? neighbourhoodLayout(state.variable, frame.offsetHeight / 0.85)
    : wholeLayout();
  nodes = [...layout.centres].map(([variable, centre]) => nodeOf(variable, centre));
  lines = layout.lines.map(lineOf);
  byId("nodes").replaceChildren(
    make(
      "div",
      nodes.map((node) => node.element),
    ),
  );
  byId("lines").replaceChildren(...lines.map((line) => line.element));
  const corners = [...layout.centres].flatMap(([{ box }, [x, y]]) =>
    [-0.5, 0.5].map((half) => [x + half * box[0], y + half * box[1]]),
  );
  setExtent([...corners, ...lines.map((line) => line.label)]);
  const least = phone.matches ? 1.15 : 0.72; // a large neighbourhood scrolls
  const isCut = state.isFocused && fittingScale() < least;
  zoom(isCut ? least : fittingScale());
  if (isCut) centreOn([0, 0]);
  byId("cut").textContent = isCut ? `Scroll for all ${lines.length} neighbours.` : "";
}

function nodeOf(variable, [x, y]) {
  const [width, height] = variable.box;
  const marginal = marginalOf(variable, NODE_ROWS);
  const element = make(
    "div.node",
    make("button.name", named(variable.name)),
    marginal,
    signOf(variable),
  );
  element.title = variable.name;
  element.classList.toggle("sparse", variable.isSparse);
  element.dataset.variable = variable.index;
  element.style.cssText = `left: ${x - width / 2}px; top: ${y - height / 2}px;
    width: ${width}px; height: ${height}px`;
  element.onclick = ({ target }) => target.closest(".state, input") || choose(variable);
  return { variable, element, marginal };
}

/** The name as it is seen from afar: on the one or two lines that let it be largest. */
function signOf({ name, box: [width, height] }) {
  const breaks = [...name.slice(0, 80).matchAll(/[\s_.-]|[a-z](?=[A-Z\d])/g)].map(
    (at) => at.index + 1,
  );
  const fitted = (parts) => {
    const ems = Math.max(...parts.map((part) => ruler.measureText(part).width / 100));
    return { parts, size: Math.min((width + 8) / ems, (height - 4) / parts.length) };
  };
  const { parts, size } = breaks
    .map((at) => fitted([name.slice(0, at), name.slice(at)]))
    .reduce((best, other) => (other.size > 1.15 * best.size ? other : best), fitted([name]));
  const sign = make("div.sign", parts.map(named));
  sign.style.setProperty("--size", `${size}px`);
  return sign;
}

function lineOf({ edge, curve, label = middleOf(curve) }) {
  const d = `M${curve[0]} C${curve.slice(1).join(" ")}`;
  const [text, tip] = [svg("text", { x: label[0], y: label[1] }), svg("title", {})];
  const element = svg(
    "g",
    { class: `edge ${edge.isLikely ? "likely" : edge.direction}`, "data-edge": edge.key },
    tip,
    svg("path", { d, class: "reach" }),
    svg("path", { d, class: "stroke" }),
    text,
  );
  element.style.setProperty("--width", `${edge.width ?? 1.5}px`);
  element.style.setProperty("--confidence", edge.confidence ?? 1);
  element.onclick = () => chooseEdge(edge);
  element.onpointerenter = () => (tip.textContent = edgeTip(edge));
  return { edge, element, text, label };
}

function middleOf(curve) {
  const segments = (curve.length - 1) / 3;
  const [a, b, c, d] = curve.slice(3 * Math.floor(segments / 2));
  return segments % 2 ? [0, 1].map((at) => (a[at] + 3 * b[at] + 3 * c[at] + d[at]) / 8) : a;
}

function edgeTip(edge) {
  const ends = `${edge.parent.name} ${ARROWS[edge.direction]} ${edge.child.name}`;
  return effectOf(edge) ? make("p", effectSentences(edge)).textContent : ends;
}

function updateNodes() {
  for (const { variable, element, marginal } of nodes) {
    marginal.update();
    element.classList.toggle("given", state.evidence.has(variable.index));
    element.style.setProperty("--moved", Math.sqrt(movementOf(variable)?.size ?? 0));
  }
}

/** Which lines show, and what stands out as chosen or near it. */
function updateLines() {
  const { variable, edge, isFocused } = state;
  const chosen = new Set(edge ? [edge] : (variable?.edges.filter(isShown) ?? []));
  const near = new Set([variable, ...[...chosen].flatMap((one) => [one.parent, one.child])]);
  const fades = Boolean(variable ?? edge) && !isFocused;
  for (const line of lines) {
    const effect = effectOf(line.edge);
    const sign = (effect && { "+": "⊕", "−": "⊖" }[effectSign(effect)]) ?? "";
    line.text.textContent = isFocused ? effectLabel(line.edge) : sign;
    line.text.classList.toggle("mark", !isFocused);
    line.element.classList.toggle("hidden", !isShown(line.edge));
    line.element.classList.toggle("faded", fades && !chosen.has(line.edge));
    line.element.classList.toggle("chosen", line.edge === edge);
  }
  for (const node of nodes) {
    node.element.classList.toggle("faded", fades && !near.has(node.variable));
    node.element.classList.toggle("chosen", node.variable === variable);
  }
}
