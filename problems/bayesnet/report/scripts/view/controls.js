// What the reader can do, and what each act redraws.

/** A variable that cannot be read where it is gets its neighbourhood. Null chooses none. */
function choose(variable, reveals = false) {
  const isHard = variable && (isFar() || !variable.centre);
  const isFocused = Boolean(variable && (state.isFocused || isHard));
  const isRedrawn = isFocused !== state.isFocused || (isFocused && variable !== state.variable);
  Object.assign(state, { variable, edge: null, isFocused });
  if (isRedrawn) drawGraph();
  else if (reveals && !isFocused) centreOn(variable.centre);
  showChoice();
}

function chooseEdge(edge) {
  state.edge = edge;
  showChoice();
}

/** With no variable chosen, the neighbourhood is that of the one with most edges. */
function setFocused(isFocused) {
  const busier = (one, other) => (other.edges.length > one.edges.length ? other : one);
  if (isFocused) state.variable ??= state.edge?.child ?? variables.reduce(busier);
  state.isFocused = isFocused;
  drawGraph();
  showChoice();
}

function setThreshold() {
  const slider = byId("threshold");
  state.threshold = slider.value / 100;
  const own = edges.filter((edge) => !edge.isLikely);
  const shown = own.filter(isShown).length;
  const likely = edges.filter(isShown).length - shown;
  byId("shown").textContent =
    state.threshold > 0.5
      ? `≥ ${slider.value}%: ${whole(shown)} of ${counted(own.length, "edge")}, ${likely} likely`
      : `all ${counted(own.length, "edge")}, ${likely} likely ≥ ${slider.value}%`;
}

/** The graph fits the paper. If its boxes are then too small to read, they follow at full size. */
function setPrinted(isPrinted) {
  if (isPrinted === (screenScale !== null)) return;
  const wanted = isPrinted ? fittingScale(PAPER) : screenScale;
  screenScale = isPrinted ? scale : null;
  zoom(wanted);
  const boxes = isPrinted && isFar() ? nodes.map(({ element }) => element.cloneNode(true)) : [];
  for (const box of boxes) box.classList.remove("faded");
  byId("boxes").replaceChildren(...boxes);
}

function showChoice() {
  byId("chooser").value = state.variable?.index ?? "";
  byId("whole").ariaPressed = !state.isFocused;
  byId("focus").ariaPressed = state.isFocused;
  byId("panel").scrollTop = 0;
  updateLines();
  drawDetails();
  showAnswers();
  if (phone.matches && (state.variable ?? state.edge)) byId("evidence").scrollIntoView();
}

function showAnswers() {
  updateNodes();
  updateChosen();
  drawMoved();
  drawStatus();
}

function showEffects(effects) {
  state.effects = effects;
  updateLines();
  drawDetails();
  fillEffects();
}

byId("chooser").onchange = ({ target }) =>
  choose(variables[target.value] ?? null, target.value !== "");
byId("whole").onclick = () => setFocused(false);
byId("focus").onclick = () => setFocused(true);
frame.onclick = ({ target }) => {
  if (target.isConnected && !target.closest(".node, .edge"))
    choose(state.isFocused ? state.variable : null);
};
byId("panel").onclick = (event) => {
  const link = event.target.closest("a[href^='#variable-']");
  if (!link) return;
  event.preventDefault();
  choose(variables[link.hash.split("-")[1]], true);
};
if (byId("threshold")) {
  byId("threshold").oninput = () => {
    setThreshold();
    if (state.isFocused) drawGraph();
    showChoice();
  };
  setThreshold();
}

onbeforeprint = () => setPrinted(true);
onafterprint = () => setPrinted(false);
matchMedia("print").onchange = ({ matches }) => setPrinted(matches);

ask({ evidence: new Map(), states: variables.map((one) => one.states) }, state.prior);
drawEvidence();
setFocused(false);
