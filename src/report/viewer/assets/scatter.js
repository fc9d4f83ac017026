// Partial Credit against something else, with each model's name touching its point.

/** @typedef {{name: string, fill: string, x: number | null, y: number | null, isOnFront?: boolean}} Point */
/** @typedef {{left: number, top: number, width: number, height: number}} Box */

const DOT_RADIUS = 6;
const LABEL_HEIGHT = 14;

/** @type {(a: Box, b: Box) => boolean} */
const overlap = (a, b) =>
  a.left < b.left + b.width && b.left < a.left + a.width && a.top < b.top + b.height && b.top < a.top + a.height;

/**
 * A free place for each label next to its dot, or undefined where there is none.
 * @type {(dots: {cx: number, cy: number}[], labels: string[], chartWidth: number) => (Box | undefined)[]}
 */
function placeLabels(dots, labels, chartWidth) {
  const size = 2 * DOT_RADIUS;
  const taken = dots.map(({ cx, cy }) => ({ left: cx - DOT_RADIUS, top: cy - DOT_RADIUS, width: size, height: size }));
  const isInside = (box) => box.left >= PLOT.left && box.left + box.width <= chartWidth && box.top < PLOT.bottom - 6;
  return dots.map(({ cx, cy }, index) => {
    const [width, height, gap] = [textWidth(labels[index]), LABEL_HEIGHT, DOT_RADIUS + 4];
    const [right, left, centre] = [cx + gap, cx - gap - width, cx - width / 2];
    const [level, above, below] = [cy - height / 2, cy - gap - height + 2, cy + gap - 2];
    const places = [[right, level], [left, level], [centre, above], [centre, below]];
    places.push([right - 4, above], [left + 4, above], [right - 4, below], [left + 4, below]);
    const boxes = places.map(([left, top]) => ({ left, top, width, height }));
    const free = boxes.find((box) => isInside(box) && !taken.some((other) => overlap(box, other)));
    if (free) taken.push(free);
    return free;
  });
}

/**
 * Nothing where no point is known. Where the names do not all fit, points are numbered and named below.
 * @type {(points: Point[], xName: string, xText: Format) => Child}
 */
function scatter(points, xName, xText) {
  const known = points.filter((point) => point.x != null && point.y != null);
  if (!known.length) return null;
  const values = (point) => `${percent(point.y)}, ${xText(point.x)}`;
  let key = null;
  const draw = ({ x, y, width }) => {
    const dots = known.map((point) => ({ cx: x(point.x), cy: y(point.y) }));
    let labels = known.map((point) => point.name);
    let boxes = placeLabels(dots, labels, width);
    if (!boxes.every(Boolean)) {
      labels = known.map((_, index) => String(index + 1));
      boxes = placeLabels(dots, labels, width);
      key = legend(known.map((it, index) => ({ fill: it.fill, name: `${index + 1}. ${it.name} (${values(it)})` })));
    }
    const front = dots.filter((_, index) => known[index].isOnFront).sort((a, b) => a.cx - b.cx);
    const dot = (point, index) => {
      const style = `fill:${point.fill};stroke:${point.fill}`;
      const attributes = { ...dots[index], r: DOT_RADIUS, class: point.isOnFront && "ringed", style };
      return svg("circle", attributes, svg("title", {}, `${point.name}: ${values(point)}`));
    };
    const label = (box, index) => box && svg("text", { class: "label", x: box.left, y: box.top + 11 }, labels[index]);
    const line = svg("polyline", { class: "front", points: front.map(({ cx, cy }) => `${cx},${cy}`).join(" ") });
    return [line, known.map(dot), boxes.map(label)];
  };
  const across = ticks(Math.max(...known.map((point) => point.x)));
  const axes = { x: across, y: ticks(1), xText, yText: wholePercent, xName };
  const chart = plot(`Partial Credit against ${xName}`, draw, axes);
  const unknown = points.filter((point) => !known.includes(point)).map((point) => point.name);
  return [chart, key, unknown.length > 0 && h("small", {}, `Not shown, for lack of a figure: ${unknown.join(", ")}.`)];
}
