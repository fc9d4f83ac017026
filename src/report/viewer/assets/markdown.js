// Puts on the page the tree that `markdown.rs` makes of an answer.

/** @typedef {{tag: string, href?: string, start?: number, class?: string, children: MarkdownNode[]}} MarkdownElement */
/** @typedef {string | {figure: number, text: string} | MarkdownElement} MarkdownNode */
/** @typedef {(figure: number, text: string) => Child} Tick */

/** A web address in plain text, without the punctuation that may follow it. */
const BARE_ADDRESS = /(https?:\/\/[^\s<>"]*[^\s<>"'.,;:!?)\]}])/;
const OPENING_PUNCTUATION = /[([]{0,2}$/;
const CLOSING_PUNCTUATION = /^[).,;:]{0,3}/;

/**
 * `tick` draws a figure, given its position in the audit's list and its text.
 * @type {(nodes: MarkdownNode[], tick?: Tick) => HTMLElement}
 */
function renderMarkdown(nodes, tick = (_, text) => text) {
  const blocks = nodes.map((node) => sourceList(node) ?? markdownNodes([node], tick, false));
  return h("div", { class: "markdown" }, blocks);
}

/**
 * Agents are told to end an answer with its sources as JSON. Null for any other block.
 * @type {(block: MarkdownNode) => Child}
 */
function sourceList(block) {
  const text = (node) => node.children?.map(text).join("") ?? node.text ?? node;
  try {
    const { sources, ...rest } = JSON.parse(text(block));
    const isPlain = ({ url, name, ...more }) => typeof url === "string" && !Object.keys(more).length;
    if (Object.keys(rest).length || !sources.length || !sources.every(isPlain)) return null;
    const item = ({ url, name }) => h("li", {}, name && `${name}: `, address(url));
    return h("div", { class: "sources" }, "Sources", h("ul", {}, sources.map(item)));
  } catch {
    return null;
  }
}

/** @type {(nodes: MarkdownNode[], tick: Tick, isInLink: boolean) => Child[]} */
function markdownNodes(nodes, tick, isInLink) {
  return nodes.map((node, index) => {
    if (node.tag) return markdownElement(node, tick, isInLink);
    if (typeof node !== "string") {
      // A line may break on either side of a button, which would strand the punctuation there.
      const [before, after] = [nodes[index - 1], nodes[index + 1]];
      const opening = typeof before === "string" && before.match(OPENING_PUNCTUATION)[0];
      const closing = typeof after === "string" && after.match(CLOSING_PUNCTUATION)[0];
      // Selecting a figure in a link shows its source, and does not also follow the link.
      const click = isInLink && ((event) => event.target.closest("button") && event.preventDefault());
      return h("span", { class: "unbroken", click }, opening, tick(node.figure, node.text), closing);
    }
    let text = node;
    if (nodes[index - 1]?.figure !== undefined) text = text.replace(CLOSING_PUNCTUATION, "");
    if (nodes[index + 1]?.figure !== undefined) text = text.replace(OPENING_PUNCTUATION, "");
    return isInLink ? text : text.split(BARE_ADDRESS).map((part, at) => (at % 2 ? address(part) : part));
  });
}

/** @type {(element: MarkdownElement, tick: Tick, isInLink: boolean) => HTMLElement} */
function markdownElement({ tag, href, start, class: kind, children }, tick, isInLink) {
  const content = markdownNodes(children, tick, isInLink || tag === "a");
  if (tag === "a") {
    return h("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, content.length ? content : href);
  }
  const element = h(tag, { start, class: kind }, content);
  return tag === "table" ? h("div", { class: "scrolls", tabindex: 0 }, element) : element;
}
