// Brings the page up to date by changing only what differs, so that selections, scrolling, focus and open sections
// survive. An element with a `data-key` is matched by that, and any other node by its kind and its turn.

/** @type {(node: Node) => string} */
const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

/** @type {(shown: Element, wanted: Element) => void} */
function patchChildren(shown, wanted) {
  const unused = Map.groupBy(shown.childNodes, identity);
  const children = [...wanted.childNodes].map((child) => {
    const match = unused.get(identity(child))?.shift();
    if (match) patch(match, child);
    return match ?? child;
  });
  for (const child of [...unused.values()].flat()) child.remove();
  let next = shown.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else shown.insertBefore(child, next);
  }
}

/** @type {(shown: Node, wanted: Node) => void} */
function patch(shown, wanted) {
  if (shown instanceof Text) {
    if (shown.data !== wanted.data) shown.data = wanted.data;
    return;
  }
  for (const name of distinct([...shown.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    // Whether a section is open is the reader's choice.
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  const events = Object.keys({ ...shown.handlers, ...wanted.handlers });
  for (const event of events) setHandler(shown, event, wanted.handlers?.[event]);
  patchChildren(shown, wanted);
}
