// An edge's curve: the data's means with their errors, and the network's over the same rows.

const CHART = { width: 320, height: 150, left: 52, below: 22 };
const MISFIT_ERRORS = 3;

/** Of a category, it opens with the state that the effect is about. */
function curveDetails(edge) {
  const { parent, child, fit } = edge;
  const [figure, picker] = [make("div"), make("select")];
  const draw = (row) => figure.replaceChildren(chartOf(edge, row), captionOf(fit, row));
  const shown = Math.max(0, fit.states?.indexOf(effectOf(edge)?.state) ?? 0);
  picker.append(...(fit.states ?? []).map((at) => new Option(child.states[at])));
  Object.assign(picker, { selectedIndex: shown, ariaLabel: `The state of ${child.name}` });
  picker.onchange = () => draw(picker.selectedIndex);
  draw(shown);
  const what = fit.states
    ? ["The share with ", named(child.name), " = ", picker]
    : ["The mean of ", named(child.name)];
  return [make("h4", what, ", by ", named(parent.name)), figure];
}

const missesOf = ({ observed, fitted, errors }, row) => {
  const span = Math.max(...observed[row]) - Math.min(...observed[row]);
  const isMiss = (mean, at) =>
    Math.abs(mean - fitted[row][at]) > Math.max(MISFIT_ERRORS * errors[row][at], span / 100);
  return observed[row].map(isMiss);
};

function captionOf(fit, row) {
  const misses = missesOf(fit, row).filter(Boolean).length;
  return make(
    "p",
    make("b", "● data"),
    ", ± 2 standard errors; ",
    make("b.fitted", "━ network"),
    `, over the same ${counted(fit.rows, "row")}. Nothing is held fixed here. `,
    misses > 0 &&
      make(
        "span.warning",
        `The network misses ${misses} of ${fit.groups.length} by over ${MISFIT_ERRORS} standard errors.`,
      ),
  );
}

function chartOf({ fit }, row) {
  const { groups, places, states } = fit;
  const [observed, errors, fitted] = [fit.observed[row], fit.errors[row], fit.fitted[row]];
  const bounded = (value) => (states ? Math.min(1, Math.max(0, value)) : value);
  const bars = observed.map((mean, at) => [-2, 2].map((side) => bounded(mean + side * errors[at])));
  const { width, height, left } = CHART;
  const across = axisOf(places ?? [-0.3, groups.length - 0.7], left, width);
  const up = axisOf([...bars.flat(), ...fitted], height, 0);
  const xs = (places ?? [...groups.keys()]).map(across.place);
  const valueLabel = (value, unit) =>
    states ? `${number(100 * value, 100 * unit, 1)}%` : number(value, unit, 1);

  const text = (label, x, y, anchor, more) =>
    svg("text", { x, y, "text-anchor": anchor, ...more }, label);
  const longest = Math.min(14, Math.max(...groups.map((group) => group.length)));
  const isSlanted = !places && longest * groups.length > 42;
  const groupLabel = (group, at) =>
    text(
      group.length > 14 ? `${group.slice(0, 13)}…` : group,
      xs[at],
      height + 14,
      isSlanted ? "end" : "middle",
      {
        transform: `rotate(${isSlanted ? -55 : 0} ${xs[at]} ${height + 10})`,
      },
    );
  const misses = missesOf(fit, row);
  const point = (mean, at) => {
    const [own, wanted] = [mean, fitted[at]].map((each) => valueLabel(each, up.step / 100));
    return svg(
      "g",
      { class: misses[at] ? "observed miss" : "observed" },
      svg("title", {}, `${groups[at]}: ${own} in the data, and ${wanted} in the network`),
      svg("path", { d: `M${xs[at]} ${up.place(bars[at][0])}V${up.place(bars[at][1])}` }),
      svg("circle", { cx: xs[at], cy: up.place(mean), r: 2.6 }),
    );
  };
  // States need have no order, so no line joins them.
  const reach = Math.min(16, (0.4 * (width - left)) / groups.length);
  const stroke = (mean, at) =>
    places
      ? `${at ? "L" : "M"}${xs[at]} ${up.place(mean)}`
      : `M${xs[at] - reach} ${up.place(mean)}h${2 * reach}`;
  const below = CHART.below + (isSlanted ? 5 * longest : 0);
  return svg(
    "svg",
    { class: "chart", role: "img", viewBox: `0 -6 ${width + 12} ${height + below + 6}` },
    ...up.ticks.flatMap((tick) => [
      svg("path", { class: "grid", d: `M${left} ${up.place(tick)}H${width}` }),
      text(valueLabel(tick, up.step), left - 4, up.place(tick) + 3.5, "end"),
    ]),
    ...(places
      ? across.ticks.map((tick) =>
          text(number(tick, across.step, 1), across.place(tick), height + 14, "middle"),
        )
      : groups.map(groupLabel)),
    svg("path", { class: "fitted", d: fitted.map(stroke).join("") }),
    ...observed.map(point),
  );
}

/** Maps the values' range to pixels, with ticks at 1, 2 or 5 times a power of ten. */
function axisOf(values, start, end) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const margin = 0.04 * (most - least || Math.abs(most) || 1);
  const [low, span] = [least - margin, most - least + 2 * margin];
  const power = 10 ** Math.floor(Math.log10(span / 6));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= span / 6) ?? 10);
  const ticks = Array.from({ length: 7 }, (_, at) => (Math.ceil(low / step) + at) * step);
  const place = (value) => start + ((value - low) / span) * (end - start);
  return { place, step, ticks: ticks.filter((tick) => tick <= low + span) };
}
