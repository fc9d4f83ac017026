
/** @typedef {{name: string, fill: string, x: number | null, y: number | null, isOnFront?: boolean}} Point */

/**
 * Spans run from 0 to 1.
 * @type {(spans: {from: number, to: number, fill?: string}[], title: string, kind?: string) => HTMLElement}
 */
function track(spans, title, kind = "") {
  const span = ({ from, to, fill }) => {
    const [left, right] = [Math.max(0, from), Math.min(1, to)];
    const place = `left:${left * 100}%;width:max(2px,${(right - left) * 100}%)`;
    return h("span", fill ? { style: `${place};background:${fill}` } : { style: place, class: "whisker" });
  };
  return h("div", { class: `track ${kind}`, role: "img", "aria-label": title, title }, spans.filter((it) => it.to > it.from).map(span));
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

/** @type {(title: string, draw: (plot: {x: (value: number) => number, y: (value: number) => number}) => Child, axes: {x: number[], y: number[], xText: (value: number) => string, yText: (value: number) => string, xName: string}) => SVGElement} */
function plot(title, draw, axes) {
  const scale = (values, from, to) => (value) => from + ((value - values[0]) / (values.at(-1) - values[0])) * (to - from);
  const [x, y] = [scale(axes.x, 52, 530), scale(axes.y, 236, 22)];
  return svg(
    "svg",
    { viewBox: "0 0 560 284", role: "img", "aria-label": title },
    axes.y.map((value) => [
      svg("path", { class: "rule", d: `M52 ${y(value)}H530` }),
      svg("text", { x: 44, y: y(value) + 4, "text-anchor": "end" }, axes.yText(value)),
    ]),
    axes.x.map((value) => svg("text", { x: x(value), y: 256, "text-anchor": "middle" }, axes.xText(value))),
    svg("text", { x: 291, y: 278, "text-anchor": "middle" }, axes.xName),
    draw({ x, y }),
  );
}

/**
 * Partial Credit against something else.
 * @type {(points: Point[], xName: string, xText: (value: number) => string, most?: number) => Element}
 */
function scatter(points, xName, xText, most) {
  const known = points.filter((point) => point.x != null && point.y != null).sort((a, b) => a.x - b.x);
  const unknown = points.filter((point) => !known.includes(point)).map((point) => point.name);
  const missing = `${xName} is unknown for ${unknown.join(", ")}.`;
  if (!known.length) return h("div", { class: "empty" }, missing);
  const taken = [];
  const draw = ({ x, y }) => [
    svg("polyline", { class: "front", points: known.filter((it) => it.isOnFront).map((it) => `${x(it.x)},${y(it.y)}`).join(" ") }),
    known.map((point) => {
      const [cx, cy] = [x(point.x), y(point.y)];
      let line = cy - 9;
      while (taken.some(([left, top]) => Math.abs(left - cx) < 170 && Math.abs(top - line) < 13)) line += cy > 150 ? -13 : 13;
      taken.push([cx, line]);
      const ring = point.isOnFront ? { stroke: point.fill, "stroke-width": 7, "stroke-opacity": 0.3 } : {};
      return [
        svg("circle", { cx, cy, r: 6, fill: point.fill, ...ring }, svg("title", {}, `${point.name}: ${percent(point.y)}, ${xText(point.x)}`)),
        svg("text", { x: cx + (cx > 380 ? -10 : 10), y: line, style: `fill:${point.fill};font-weight:600`, "text-anchor": cx > 380 ? "end" : "start" }, point.name),
      ];
    }),
  ];
  const axes = { x: ticks(most ?? known.at(-1).x * 1.05), y: ticks(1), xText, yText: (value) => `${Math.round(value * 100)}%`, xName };
  return h("div", {}, plot(`Partial Credit against ${xName}`, draw, axes), unknown.length > 0 && h("small", {}, missing));
}

/** @type {(names: string[], series: {name: string, fill: string, shares: number[]}[]) => SVGElement} */
function radar(names, series) {
  const rings = ticks(Math.max(...series.flatMap((it) => it.shares))).slice(1);
  const at = (index, share) => {
    const [angle, radius] = [(2 * Math.PI * index) / names.length, (share / rings.at(-1)) * 112];
    return [280 + radius * Math.sin(angle), 144 - radius * Math.cos(angle)];
  };
  const shape = (shares) => shares.map((share, index) => at(index, share)).join(" ");
  return svg(
    "svg",
    { viewBox: "0 0 560 288", role: "img", "aria-label": "Each tool's share of a model's calls" },
    rings.map((ring) => svg("polygon", { class: "rule", points: shape(names.map(() => ring)) })),
    names.map((name, index) => {
      const [x, y] = at(index, rings.at(-1) * 1.13);
      const anchor = Math.abs(x - 280) < 9 ? "middle" : x > 280 ? "start" : "end";
      return [svg("path", { class: "rule", d: `M280 144L${at(index, rings.at(-1))}` }), svg("text", { x, y: y + 4, "text-anchor": anchor }, name)];
    }),
    series.map(({ name, fill, shares }) =>
      svg("polygon", { points: shape(shares), fill, "fill-opacity": 0.16, stroke: fill, "stroke-width": 2, "stroke-linejoin": "round" },
        svg("title", {}, `${name}: ${names.map((tool, index) => `${tool} ${percent(shares[index])}`).join(", ")}`))),
    rings.map((ring) => svg("text", { x: 285, y: at(0, ring)[1] + 11, "font-size": 10 }, `${Math.round(ring * 100)}%`)),
  );
}
