// Zooming and dragging the graph.

const [frame, sheet, canvas] = ["frame", "sheet", "canvas"].map(byId);
const phone = matchMedia("screen and (max-width: 800px)");
const PAPER = [680, 800]; // in pixels, within the margins of A4 and of Letter
const PADDING = 16;
let [scale, extent] = [1, { left: 0, top: 0, width: 1, height: 1 }];
let dragged = 0;
let screenScale = null; // while the page is printed

/** Whether the boxes show only their names. Fingers and paper need larger rows than a mouse. */
const isFar = () => scale < (phone.matches || screenScale !== null ? 0.85 : 0.55);

/** The point of the frame at `x` and `y` stays where it is. */
function zoom(wanted, x = frame.clientWidth / 2, y = frame.clientHeight / 2) {
  const next = Math.min(2.5, Math.max(wanted, Math.min(0.3, fittingScale(), fittingScale(PAPER))));
  const before = [frame.scrollLeft + x - sheet.offsetLeft, frame.scrollTop + y - sheet.offsetTop];
  const [across, down] = before.map((distance) => (distance * next) / scale);
  scale = next;
  sheet.style.width = `${extent.width * scale}px`;
  sheet.style.height = `${extent.height * scale}px`;
  canvas.style.transform = `scale(${scale}) translate(${-extent.left}px, ${-extent.top}px)`;
  canvas.style.setProperty("--scale", scale);
  canvas.classList.toggle("far", isFar());
  frame.scrollTo(across + sheet.offsetLeft - x, down + sheet.offsetTop - y);
}

function fittingScale([across, down] = [frame.offsetWidth - 4, frame.offsetHeight - 4]) {
  return Math.min(1.15, across / extent.width, down / extent.height);
}

function setExtent(points) {
  const span = (axis) => {
    const values = Float64Array.from(points, (point) => point[axis]).sort();
    return [values[0] - PADDING, values.at(-1) - values[0] + 2 * PADDING];
  };
  const [[left, width], [top, height]] = [span(0), span(1)];
  extent = { left, top, width, height };
}

function centreOn([x, y]) {
  frame.scrollTo(
    (x - extent.left) * scale - frame.clientWidth / 2,
    (y - extent.top) * scale - frame.clientHeight / 2,
  );
}

frame.onpointerdown = () => (dragged = 0);
frame.onpointermove = (event) => {
  if (event.buttons !== 1 || event.pointerType !== "mouse" || event.target.matches("input")) return;
  dragged += Math.hypot(event.movementX, event.movementY);
  frame.scrollBy(-event.movementX, -event.movementY);
};
frame.addEventListener(
  "click",
  (event) => dragged > 5 && event.detail && event.stopPropagation(),
  true,
);
frame.onwheel = (event) => {
  if (!event.ctrlKey) return; // which a pinch on a touchpad also sets
  event.preventDefault();
  const { x, y } = frame.getBoundingClientRect();
  zoom(scale * 1.01 ** -Math.max(-25, Math.min(25, event.deltaY)), event.x - x, event.y - y);
};
byId("zoom-in").onclick = () => zoom(scale * 1.4);
byId("zoom-out").onclick = () => zoom(scale / 1.4);
byId("zoom-fit").onclick = () => zoom(fittingScale());
