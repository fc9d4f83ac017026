"use strict";
// Everything reaches the page through `h` and `svg`, which only ever add text nodes. Nothing is parsed as markup.

/** @typedef {Node | string | number | false | null | undefined | Child[]} Child */
/** @typedef {Record<string, any>} Attributes */

/**
 * A function among an element's attributes handles that event. `patch` may put a newer one in its place.
 * @type {(element: Element, name: string, handler: (event: Event) => void) => void}
 */
function setHandler(element, name, handler) {
  element.handlers ??= {};
  if (!(name in element.handlers)) element.addEventListener(name, (event) => element.handlers[name]?.(event));
  element.handlers[name] = handler;
}

/** @type {<T extends Element>(element: T, attributes: Attributes, children: Child[]) => T} */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") setHandler(element, name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) {
    if (child !== false && child != null && child !== "") element.append(child);
  }
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => HTMLElement} */
const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(fill: string, name: string) => HTMLElement} */
const keyed = (fill, name) =>
  h("span", { class: "keyed" }, h("span", { class: "dot", style: `background:${fill}` }), name);
/** @type {(text: string, tone: string) => HTMLElement} */
const pill = (text, tone) => h("span", { class: `pill ${tone}` }, text);
/** @type {(...body: Child[]) => HTMLElement} */
const note = (...body) => h("div", { class: "note" }, body);
/**
 * Tickmark's own messages put commands between backticks.
 * @type {(text: string) => Child}
 */
const withCode = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));
/** @type {(key: string, ...cards: Child[]) => HTMLElement} */
const grid = (key, ...cards) => h("div", { class: "grid", "data-key": key }, cards);

/** @type {(title: string, hint: Child, ...body: Child[]) => HTMLElement} */
function card(title, hint, ...body) {
  const heading = [h("h2", {}, title), hint && h("p", { class: "soft" }, hint)];
  return h("section", { class: "card", "data-key": title }, heading, body);
}

/**
 * The first few items, and the rest folded away. `draw` lays out either part.
 * @type {<T>(items: T[], shown: number, noun: string, draw: (items: T[]) => Child) => Child}
 */
function folded(items, shown, noun, draw) {
  const rest = items.slice(shown);
  const summary = h("summary", {}, counted(rest.length, shown ? `more ${noun}` : noun));
  const more = rest.length > 0 && h("details", { class: "more", "data-key": noun }, summary, draw(rest));
  return [shown > 0 && draw(items.slice(0, shown)), more];
}

/**
 * `classes` are by column, and `keys` by row. On a phone each row becomes a block, with its columns named in it.
 * @type {(header: Child[], rows: Child[][], classes?: Record<number, string>, keys?: string[]) => HTMLElement}
 */
function table(header, rows, classes = {}, keys = []) {
  const labels = header.map((title) => title.textContent ?? (typeof title === "string" ? title : ""));
  const headCell = (title, column) => h("th", { class: classes[column], scope: "col" }, title);
  const cell = (content, column) => h("td", { class: classes[column], "data-label": labels[column] }, content);
  const row = (cells, index) => h("tr", { "data-key": keys[index] }, cells.map(cell));
  const head = h("thead", {}, h("tr", {}, header.map(headCell)));
  return h("table", { class: "stacks" }, head, h("tbody", {}, rows.map(row)));
}

/**
 * A table that keeps its columns on a phone.
 * @type {(header: Child[], rows: Child[][], classes?: Record<number, string>) => HTMLElement}
 */
function plainTable(header, rows, classes = {}) {
  const element = table(header, rows, classes);
  element.className = "";
  return h("div", { class: "scrolls" }, element);
}

/**
 * Only a web address becomes a link.
 * @type {(url: string) => HTMLElement}
 */
function address(url) {
  if (!/^https?:\/\//i.test(url)) return h("span", {}, url);
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url);
}
