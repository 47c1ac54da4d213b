// Elements, and numbers in words. Text only ever enters the page as text nodes and attributes.

/** `kind` is a tag with its classes, such as "td.number". */
function make(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

function button(kind, action, ...children) {
  return Object.assign(make(`button${kind}`, ...children), { onclick: action });
}

const byId = (id) => document.getElementById(id);
const named = (text) => make("bdi", text);
const whole = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Rounded to the place of the last of so many `digits` of `unit`, a spread or a difference. */
function number(value, unit = value, digits = 3) {
  if (!Number.isFinite(value)) return "unknown";
  const powerOf = (size) => Math.floor(Math.log10(Math.abs(size)));
  const place = powerOf(unit || value || 1) + 1 - digits;
  const rounded = +(Math.round(value / 10 ** place) * 10 ** place).toPrecision(15);
  if (!rounded) return place < 0 && place > -6 ? (0).toFixed(-place) : "0";
  const count = Math.min(12, powerOf(rounded) + 1 - place);
  const notation = powerOf(rounded) < -5 || powerOf(rounded) > 11 ? "scientific" : "standard";
  const format = { minimumSignificantDigits: count, maximumSignificantDigits: count, notation };
  return rounded.toLocaleString("en", format).replace("-", "−");
}

/** To the first digit of its standard error, but no finer than the fourth of its sd. */
const meanText = ({ mean, sd, error }) =>
  number(mean, Math.max(Math.min(error, sd), sd / 1000) || mean / 1e5, 1);

/** As the page writes them, with commas between thousands. NaN for any other text. */
function readNumber(text) {
  const plain = text.replaceAll("−", "-");
  const isNumber = /^[-+]?([1-9]\d{0,2}(,\d{3})+|\d+|(?=\.\d))(\.\d*)?(e[-+]?\d+)?$/i.test(plain);
  return isNumber ? +plain.replaceAll(",", "") : NaN;
}

/** A share is 0% or 100% only if that is certain, which sampling cannot tell. */
function percent(share, isSampled = false) {
  if (!isSampled && (share === 0 || share > 1 - 1e-14)) return `${Math.round(100 * share)}%`;
  if (share < 0.0005) return "<0.1%";
  return share >= 0.9995 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

const roughPercent = (share) =>
  share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
const valueText = (variable, value) =>
  value === NOT_APPLICABLE
    ? "not applicable"
    : (variable.states[value] ?? String(value).replace(/^-/, "−"));
const ruleText = (rule) => `${variables[rule.variable].name} is not asked where ${rule.condition}.`;
const ARROWS = { supported: "→", imposed: "⇒", arbitrary: "—" };

function effectSign({ isSigned, isMixed, turn, before, after }) {
  return !isSigned || isMixed || turn || after === before ? "↕" : after > before ? "+" : "−";
}

/** In percentage points for a category. */
function effectSize(edge, change) {
  const isCategory = edge.child.states.length;
  const size = Math.abs(change) * (isCategory ? 100 : 1);
  return isCategory ? `${size.toFixed(size < 9.95 ? 1 : 0)} pts` : number(size, size, 2);
}

function effectLabel(edge) {
  const effect = effectOf(edge);
  return effect
    ? `${effectSign(effect)}\u2009${effectSize(edge, effect.isMixed ? effect.move : effect.after - effect.before)}`
    : "";
}

/** A curve that both falls and rises gets a sentence for each. */
function effectSentences(edge) {
  const effect = effectOf(edge);
  const stretches = effect.turn ? [effect, effect.turn].sort((a, b) => a.from - b.from) : [effect];
  return stretches.flatMap((stretch, at) => [at ? " " : "", ...effectSentence(edge, stretch)]);
}

function effectSentence({ parent, child }, { from, to, state: at, before, after, move }) {
  const isCategory = child.states.length;
  const [start, end] = [before, after].map((each) =>
    isCategory ? percent(each) : number(each, move),
  );
  const verb = after > before ? "rises" : after < before ? "falls" : "goes";
  return [
    ["As ", named(parent.name), " goes from ", named(valueText(parent, from))],
    [" to ", named(valueText(parent, to)), isCategory ? ", the chance that " : ", the mean of "],
    [named(child.name), ...(isCategory ? [" is ", named(child.states[at])] : [])],
    ` ${verb} from ${start} to ${end}.`,
  ].flat();
}
