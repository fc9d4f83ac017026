"use strict";
// Everything reaches the page through `h` and `svg`, which only ever add text nodes. Nothing is parsed as markup.

/** @typedef {Node | string | number | false | null | undefined | Child[]} Child */

/** @type {<T extends Element>(element: T, attributes: Record<string, any>, children: Child[]) => T} */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

/** @type {(tag: string, attributes?: Record<string, any>, ...children: Child[]) => HTMLElement} */
const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
/** @type {(tag: string, attributes?: Record<string, any>, ...children: Child[]) => SVGElement} */
const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(share: number | null) => string} */
const percent = (share) => (share == null ? "–" : `${(share * 100).toFixed(1)}%`);
/** @type {(cost: number | null) => string} */
const dollars = (cost) => (cost == null ? "unknown" : `$${cost.toFixed(cost > 0 && cost < 1 ? 4 : 2)}`);
/** @type {(value: number | null, places?: number) => string} */
const number = (value, places = 0) =>
  value == null ? "–" : value.toLocaleString("en-US", { minimumFractionDigits: places, maximumFractionDigits: places });
/** @type {(values: number[]) => number} */
const sum = (values) => values.reduce((total, value) => total + value, 0);
/** @type {(name: string) => string} */
const spaced = (name) => name.replaceAll("_", " ");

/** @type {(ms: number | null) => string} */
function duration(ms) {
  if (ms == null) return "–";
  if (ms < 999.5) return `${ms.toFixed(ms > 0 && ms < 10 ? 1 : 0)} ms`;
  return ms < 120e3 ? `${(ms / 1e3).toFixed(1)} s` : `${(ms / 60e3).toFixed(1)} min`;
}

const COLOURS = ["#3f7fdb", "#e08a2e", "#2fa384", "#c65a9a", "#8a6fdf", "#a39a2c", "#d9594c", "#48a9c9"];
/** @type {(index: number) => string} */
const colour = (index) => COLOURS[index % COLOURS.length];
/** @type {(fill: string, name: string) => HTMLElement} */
const keyed = (fill, name) => h("span", { class: "keyed" }, h("span", { class: "dot", style: `background:${fill}` }), name);
/** @type {(text: string, tone: string) => HTMLElement} */
const pill = (text, tone) => h("span", { class: `pill ${tone}` }, text);
/** @type {(title: string, hint: string, ...body: Child[]) => HTMLElement} */
const card = (title, hint, ...body) =>
  h("section", { class: "card" }, h("h2", {}, title), hint && h("p", { class: "soft" }, hint), body);

/**
 * `classes` are by column.
 * @type {(header: Child[], rows: Child[][], classes?: Record<number, string>) => HTMLElement}
 */
function table(header, rows, classes = {}) {
  const row = (tag, cells) => h("tr", {}, cells.map((cell, index) => h(tag, { class: classes[index] }, cell)));
  return h("table", {}, h("thead", {}, row("th", header)), h("tbody", {}, rows.map((cells) => row("td", cells))));
}

/**
 * Only a web address becomes a link.
 * @type {(url: string) => HTMLElement}
 */
const address = (url) =>
  /^https?:\/\//i.test(url) ? h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url) : h("span", {}, url);
