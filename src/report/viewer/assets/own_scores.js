// A benchmark's own tables and curves, as the command prepared them.

/** @typedef {{title: string, header: string[], rows: string[][]}} ScoreTable */
/** @typedef {{title: string, dates: string[], lines: {name: string, values: number[]}[]}} Curve */

/** Tables with more columns than this are stacked on a phone. */
const PHONE_COLUMNS = 5;

/** @type {(table: ScoreTable, suffix?: string) => HTMLElement} */
function scoreTableCard({ title, header, rows }, suffix = "") {
  const isWords = (column) => rows.some((row) => /[a-z]{3}/i.test(row[column]));
  const classes = header.map((_, column) => (isWords(column) ? "left lines" : "figures"));
  return card(title + suffix, "", (header.length > PHONE_COLUMNS ? table : plainTable)(header, rows, classes));
}

/** @type {(curve: Curve, suffix?: string) => HTMLElement} */
function curveCard({ title, dates, lines }, suffix = "") {
  const values = lines.flatMap((line) => line.values);
  const [lowest, highest] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  const steps = ticks(highest - lowest);
  const floor = Math.floor(lowest / steps[1]) * steps[1];
  const axes = {
    x: distinct([0, Math.floor(dates.length / 2), dates.length - 1]),
    y: [...steps, steps.at(-1) + steps[1]].map((step) => floor + step),
    xText: (day) => dates[day],
    yText: (value) => `${+value.toFixed(1)}%`,
  };
  const series = lines.map((line, index) => ({ ...line, fill: colour(index) }));
  const draw = ({ x, y }) =>
    series.map(({ values, fill }) => {
      const points = values.map((value, day) => `${x(day)},${y(value)}`).join(" ");
      return svg("polyline", { class: "line", points, style: `stroke:${fill}` });
    });
  return card(title + suffix, "Cumulative return.", plot(title, draw, axes), legend(series));
}

/** @type {(scores: {tables: ScoreTable[], curves: Curve[]}) => Child} */
function ownScoreCards({ tables, curves }) {
  return [tables.map((it) => scoreTableCard(it)), grid("curves", curves.map((it) => curveCard(it)))];
}
