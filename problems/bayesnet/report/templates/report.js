const byId = (id) => document.getElementById(id);
const frame = byId("picture");
const picture = frame.querySelector("svg");
const natural = picture.viewBox.baseVal;
const READABLE = 0.9;
let scale = 1;

function zoom(next) {
  const growth = next / scale;
  const x = (frame.scrollLeft + frame.clientWidth / 2) * growth;
  const y = (frame.scrollTop + frame.clientHeight / 2) * growth;
  scale = next;
  picture.style.width = natural.width * scale + "px";
  frame.scrollTo(x - frame.clientWidth / 2, y - frame.clientHeight / 2);
}

function fit() {
  const across = (frame.offsetWidth - 4) / natural.width;
  zoom(Math.min(1.2, across, (0.8 * innerHeight) / natural.height));
}

function choose(variable) {
  const near = new Set([variable]);
  for (const edge of picture.querySelectorAll(".edge")) {
    const ends = [edge.dataset.parent, edge.dataset.child];
    if (ends.includes(variable)) ends.forEach((end) => near.add(end));
    edge.classList.toggle("faded", variable !== "" && !ends.includes(variable));
  }
  for (const node of picture.querySelectorAll(".node")) {
    node.classList.toggle("faded", variable !== "" && !near.has(node.dataset.variable));
    node.classList.toggle("chosen", node.dataset.variable === variable);
  }
  const card = byId("variable-" + variable)?.cloneNode(true);
  card?.removeAttribute("id");
  byId("chosen").replaceChildren(card ?? "");
  byId("chooser").value = variable;
}

function reveal(node) {
  zoom(Math.max(scale, READABLE));
  const [box, view] = [node, frame].map((element) => element.getBoundingClientRect());
  frame.scrollBy(
    box.x + box.width / 2 - view.x - view.width / 2,
    box.y + box.height / 2 - view.y - view.height / 2,
  );
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const numeric = heading.classList.contains("number");
  const ascending = heading.ariaSort ? heading.ariaSort === "descending" : !numeric;
  const order = (a, b) =>
    numeric ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent);
  const cells = [...body.rows].map((row) => row.cells[heading.cellIndex]);
  cells.sort((a, b) => (ascending ? order(a, b) : order(b, a)));
  body.append(...cells.map((cell) => cell.parentElement));
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = ascending ? "ascending" : "descending";
}

let dragged = 0;
picture.onpointerdown = () => (dragged = 0);
picture.onpointermove = (event) => {
  if (event.buttons !== 1 || event.pointerType !== "mouse") return;
  dragged += Math.hypot(event.movementX, event.movementY);
  frame.scrollBy(-event.movementX, -event.movementY);
};
picture.onclick = (event) => {
  if (dragged < 5) choose(event.target.closest(".node")?.dataset.variable ?? "");
};
byId("chooser").onchange = (event) => {
  choose(event.target.value);
  const node = picture.querySelector(".chosen");
  if (node) reveal(node);
};
byId("zoom-in").onclick = () => zoom(scale * 1.4);
byId("zoom-out").onclick = () => zoom(scale / 1.4);
byId("zoom-fit").onclick = fit;
for (const heading of document.querySelectorAll("#edges th")) heading.onclick = () => sortBy(heading);
fit();
