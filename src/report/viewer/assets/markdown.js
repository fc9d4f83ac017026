// Puts on the page the tree that `markdown.rs` makes of an answer.

/** @typedef {{tag: string, href?: string, start?: number, align?: string, children: MarkdownNode[]}} MarkdownElement */
/** @typedef {string | {figure: number, text: string} | MarkdownElement} MarkdownNode */
/** @typedef {(figure: number, text: string) => Child} Tick */

/** A web address in plain text, without the punctuation that may follow it. */
const BARE_ADDRESS = /(https?:\/\/[^\s<>"]*[^\s<>"'.,;:!?)\]}])/;
const CLOSING_PUNCTUATION = /^[).,;:]{0,3}/;

/**
 * `tick` draws a figure, given its position in the audit's list and its text.
 * @type {(nodes: MarkdownNode[], tick?: Tick) => HTMLElement}
 */
function renderMarkdown(nodes, tick = (_, text) => text) {
  return h("div", { class: "markdown" }, markdownNodes(nodes, tick, false));
}

/** @type {(nodes: MarkdownNode[], tick: Tick, isInLink: boolean) => Child[]} */
function markdownNodes(nodes, tick, isInLink) {
  return nodes.map((node, index) => {
    if (node.tag) return markdownElement(node, tick, isInLink);
    if (typeof node !== "string") {
      // A line may break after any button, which would strand the punctuation that follows it.
      const next = nodes[index + 1];
      const closing = typeof next === "string" && next.match(CLOSING_PUNCTUATION)[0];
      // Selecting a figure in a link shows its source, and does not also follow the link.
      const click = isInLink && ((event) => event.target.closest("button") && event.preventDefault());
      return h("span", { class: "unbroken", click }, tick(node.figure, node.text), closing);
    }
    const text = nodes[index - 1]?.figure === undefined ? node : node.replace(CLOSING_PUNCTUATION, "");
    return isInLink ? text : text.split(BARE_ADDRESS).map((part, at) => (at % 2 ? address(part) : part));
  });
}

/** @type {(element: MarkdownElement, tick: Tick, isInLink: boolean) => HTMLElement} */
function markdownElement({ tag, href, start, align, children }, tick, isInLink) {
  const content = markdownNodes(children, tick, isInLink || tag === "a");
  if (tag === "a") {
    return h("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, content.length ? content : href);
  }
  const element = h(tag, { start, class: align }, content);
  return tag === "table" ? h("div", { class: "scrolls", tabindex: 0 }, element) : element;
}
