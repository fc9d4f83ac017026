// Bars, axes, lines and the radar. A chart is drawn at the width that it is shown at, so its text keeps its size.

/** @typedef {{x: (value: number) => number, y: (value: number) => number, width: number}} Scales */
/** @typedef {(value: number) => string} Format */
/** @typedef {{x: number[], y: number[], xText: Format, yText: Format, xName?: string}} Axes */

const CHART_HEIGHT = 284;
const PLOT = { left: 48, right: 34, top: 22, bottom: 236 };

/**
 * The room inside a card of a grid.
 * @type {() => number}
 */
function chartWidth() {
  const probe = document.querySelector("main").appendChild(grid("probe", card("", "", h("div")), card("", "")));
  const { width } = probe.querySelector(".card > div").getBoundingClientRect();
  probe.remove();
  return Math.max(240, Math.floor(width));
}

/**
 * Spans run from 0 to 1. One without a fill is an error bar.
 * @type {(spans: {from: number, to: number, fill?: string}[], title: string, kind?: string) => HTMLElement}
 */
function track(spans, title, kind = "") {
  const span = ({ from, to, fill }) => {
    const [left, right] = [Math.max(0, from), Math.min(1, to)];
    const place = `left:${left * 100}%;width:max(2px,${(right - left) * 100}%)`;
    return h("span", fill ? { style: `${place};background:${fill}` } : { style: place, class: "whisker" });
  };
  const attributes = { class: `track ${kind}`, role: "img", "aria-label": title, title };
  return h("div", attributes, spans.filter((it) => it.to > it.from).map(span));
}

/**
 * Round values from 0 to at least `most`.
 * @type {(most: number) => number[]}
 */
function ticks(most) {
  const power = 10 ** Math.floor(Math.log10((most || 1) / 4));
  const step = [1, 2, 2.5, 5, 10].find((size) => size * power * 5 >= (most || 1)) * power;
  return Array.from({ length: Math.ceil((most || 1) / step - 1e-9) + 1 }, (_, index) => index * step);
}

/** @type {Format} */
const wholePercent = (share) => `${+(share * 100).toFixed(1)}%`;
/** @type {(series: {name: string, fill: string}[]) => HTMLElement} */
const legend = (series) => h("div", { class: "legend" }, series.map(({ fill, name }) => keyed(fill, name)));

/** @type {(title: string, width: number, ...shapes: Child[]) => SVGElement} */
function canvas(title, width, ...shapes) {
  return svg("svg", { viewBox: `0 0 ${width} ${CHART_HEIGHT}`, width, role: "img", "aria-label": title }, shapes);
}

/** @type {(title: string, draw: (scales: Scales) => Child, axes: Axes) => SVGElement} */
function plot(title, draw, axes) {
  const width = chartWidth();
  const scale = (values, from, to) => (value) =>
    from + ((value - values[0]) / (values.at(-1) - values[0] || 1)) * (to - from);
  const x = scale(axes.x, PLOT.left, width - PLOT.right);
  const y = scale(axes.y, PLOT.bottom, PLOT.top);
  const level = (value) => [
    svg("path", { class: "rule", d: `M${PLOT.left} ${y(value)}H${width - PLOT.right}` }),
    svg("text", { x: PLOT.left - 8, y: y(value) + 4, "text-anchor": "end" }, axes.yText(value)),
  ];
  const below = (left, drop, text) => svg("text", { x: left, y: PLOT.bottom + drop, "text-anchor": "middle" }, text);
  const room = sum(axes.x.map((value) => textWidth(axes.xText(value)) + 8));
  const every = Math.ceil(room / (width - PLOT.left));
  const marks = axes.x.filter((_, index) => index % every === 0).map((it) => below(x(it), 20, axes.xText(it)));
  return canvas(title, width, axes.y.map(level), marks, below(width / 2, 42, axes.xName), draw({ x, y, width }));
}

const ruler = document.createElement("canvas").getContext("2d");

/** @type {(text: string) => number} */
function textWidth(text) {
  ruler.font = "600 12px Inter, system-ui, sans-serif";
  return ruler.measureText(text).width;
}

/** @type {(names: string[], series: {name: string, fill: string, shares: number[]}[]) => SVGElement} */
function radar(names, series) {
  const width = chartWidth();
  const outer = Math.min(105, width / 2 - 78);
  const rings = ticks(Math.max(...series.flatMap((it) => it.shares))).slice(1);
  const at = (index, share) => {
    const [angle, radius] = [(2 * Math.PI * index) / names.length, (share / rings.at(-1)) * outer];
    return [width / 2 + radius * Math.sin(angle), CHART_HEIGHT / 2 - radius * Math.cos(angle)];
  };
  const shape = (shares) => shares.map((share, index) => at(index, share)).join(" ");
  const spoke = (name, index) => {
    const [x, y] = at(index, rings.at(-1) * 1.12);
    const isUpright = Math.abs(x - width / 2) < 9;
    const anchor = isUpright ? "middle" : x > width / 2 ? "start" : "end";
    const lines = isUpright ? [spaced(name)] : name.split("_");
    const line = (text, row) => svg("tspan", { x, y: y + 4 + 13 * (row - (lines.length - 1) / 2) }, text);
    return [
      svg("path", { class: "rule", d: `M${at(0, 0)}L${at(index, rings.at(-1))}` }),
      svg("text", { "text-anchor": anchor }, lines.map(line)),
    ];
  };
  const area = ({ name, fill, shares }) => {
    const style = `fill:${fill};fill-opacity:${0.3 / series.length};stroke:${fill}`;
    const title = `${name}: ${names.map((tool, index) => `${tool} ${percent(shares[index])}`).join(", ")}`;
    return svg("polygon", { class: "line", points: shape(shares), style }, svg("title", {}, title));
  };
  return canvas(
    "Each tool's share of a model's calls",
    width,
    rings.map((ring) => svg("polygon", { class: "rule", points: shape(names.map(() => ring)) })),
    names.map(spoke),
    series.map(area),
    rings.map((ring) => svg("text", { x: width / 2 + 5, y: at(0, ring)[1] + 11 }, wholePercent(ring))),
  );
}
