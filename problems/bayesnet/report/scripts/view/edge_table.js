// The table of edges below the graph: its effects, searching and sorting.

function fillEffects() {
  const byKey = new Map(edges.map((edge) => [edge.key, edge]));
  for (const cell of document.querySelectorAll("#edges [data-edge]")) {
    const edge = byKey.get(cell.dataset.edge);
    const open = () => {
      byId("graph").scrollIntoView();
      choose(edge.child, true);
      chooseEdge(edge);
    };
    cell.replaceChildren(button(".link", open, effectLabel(edge) || "details"));
    cell.dataset.value = effectOf(edge)?.size ?? -1;
  }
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

/** Leaves the rows whose two names hold every word. */
function searchEdges(text) {
  const words = text.toLowerCase().split(/\s+/);
  const rows = [...document.querySelectorAll("#edges tbody tr")];
  for (const row of rows) {
    const names = `${row.cells[0].textContent} ${row.cells[1].textContent}`.toLowerCase();
    row.hidden = !words.every((word) => names.includes(word));
  }
  const found = rows.filter((row) => !row.hidden).length;
  byId("found").textContent = text ? `${whole(found)} of ${counted(rows.length, "edge")}` : "";
}

byId("search")?.addEventListener("input", ({ target }) => searchEdges(target.value));
for (const sorter of document.querySelectorAll("#edges th button")) {
  sorter.onclick = () => sortBy(sorter.parentElement);
}
