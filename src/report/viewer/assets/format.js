// Numbers, names and colours as the page shows them.

/** @type {(share: number | null) => string} */
const percent = (share) => (share == null ? "–" : `${(share * 100).toFixed(1)}%`);
/** @type {(cost: number | null) => string} */
const dollars = (cost) => (cost == null ? "unknown" : `$${cost.toFixed(cost > 0 && cost < 1 ? 4 : 2)}`);
/** @type {(values: number[]) => number} */
const sum = (values) => values.reduce((total, value) => total + value, 0);
/** @type {(name: string) => string} */
const spaced = (name) => name.replaceAll("_", " ");
/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
/** @type {<T>(values: T[]) => T[]} */
const distinct = (values) => [...new Set(values)];

/** @type {(value: number | null, places?: number) => string} */
function number(value, places = 0) {
  return value?.toLocaleString("en-US", { minimumFractionDigits: places, maximumFractionDigits: places }) ?? "–";
}

/** @type {(ms: number | null) => string} */
function duration(ms) {
  if (ms == null) return "–";
  if (ms < 999.5) return `${ms.toFixed(ms > 0 && ms < 10 ? 1 : 0)} ms`;
  return ms < 120e3 ? `${(ms / 1e3).toFixed(1)} s` : `${(ms / 60e3).toFixed(1)} min`;
}

const COLOURS = [
  ...["#3f7fdb", "#e08a2e", "#2fa384", "#c65a9a", "#8a6fdf", "#a39a2c"],
  ...["#d9594c", "#48a9c9", "#7b8794", "#96643c", "#7cc243", "#f0a3b8"],
];
/** Steps of this many degrees never come back to a hue. */
const GOLDEN_ANGLE = 137.508;

/**
 * Colours after the chosen ones are darker or lighter than those, in turn.
 * @type {(index: number) => string}
 */
const colour = (index) => COLOURS[index] ?? `oklch(${index % 2 ? 0.8 : 0.5} 0.12 ${(index * GOLDEN_ANGLE) % 360})`;
