// An answer with its figures ticked, and the dialog that shows where a figure came from.

/** @type {(status: string) => string} */
const figureTone = (status) => ({ misquoted: "bad", unsupported: "bad", unchecked: "soft" })[status] ?? "good";

/** @type {(figures: any[]) => string} */
function tracingSummary(figures) {
  const count = (tone) => figures.filter((figure) => figureTone(figure.status) === tone).length;
  const [grounded, flagged, unchecked] = ["good", "bad", "soft"].map(count);
  if (!figures.length) return "";
  if (unchecked === figures.length) return "Its figures are unchecked, since the run lacks its documents or there are too many.";
  const rest = unchecked ? `, and ${unchecked} unchecked` : "";
  return `${grounded} of ${counted(grounded + flagged, "figure")} traced${rest}. Select one to see its source.`;
}

/** @type {(detail: Detail, suffix: string) => Child} */
function answerCard({ answer, markdown, audit, audit_error, turns }, suffix) {
  if (!markdown) return null;
  const figures = audit?.figures ?? [];
  const isUnknown = turns == null && figures.every((figure) => figure.status === "unchecked");
  const unplaced = new Set(isUnknown ? [] : figures.keys());
  const tick = (index, text) => {
    const figure = figures[index];
    const attributes = { class: `figure ${figureTone(figure.status)}`, title: figure.status };
    const label = `${figure.text}, ${figure.status}`;
    unplaced.delete(index);
    return h("button", { ...attributes, "aria-label": label, click: () => openSource(figure) }, text);
  };
  const body = renderMarkdown(markdown, isUnknown ? undefined : tick);
  // Markdown hides some text, such as a row's cells beyond the header's.
  const hidden = [...unplaced].map((index) => [" ", tick(index, figures[index].text)]);
  const warnings = (urls = [], text) => urls.map((url) => note(text, address(url)));
  return card(
    `Answer${suffix}`,
    audit_error ?? (isUnknown ? "Grounding is unknown, since no steps were recorded." : tracingSummary(figures)),
    body,
    hidden.length > 0 && note("Only in the answer as written:", hidden),
    warnings(audit?.unseen_citations, "Cited, but never fetched or seen: "),
    warnings(audit?.undated_pages, "Page of unknown date: "),
    h("details", { class: "more" }, h("summary", {}, "As written"), h("pre", { tabindex: 0 }, answer)),
  );
}

/** @type {(figure: any) => void} */
function openSource(figure) {
  const dialog = document.querySelector("dialog");
  const close = h("button", { class: "close", click: () => dialog.close() }, "Close");
  dialog.replaceChildren(close, h("div", {}, provenance(figure)));
  dialog.showModal();
}

/** @type {(figure: any) => Child} */
function provenance({ text, status, source, mistake }) {
  const title = [
    h("h2", {}, `${text} `, pill(status, figureTone(status))),
    mistake && note(`Wrong ${mistake.kind}: ${mistake.says}.`),
  ];
  if (source) return [title, source.inputs ? working(source) : passage(source)];
  const reason = {
    unchecked: "The run does not hold the documents that it may come from, or the answer has too many figures.",
    given: "It comes from the question.",
  }[status];
  return [title, h("p", {}, reason ?? "It is in no document, search result, price row or calculation.")];
}

/** @type {(source: any) => Child} */
function working({ kind, turn, expression, result, inputs }) {
  const how = kind === "calculation" ? `Calculated in turn ${turn}` : "Worked out without the calculator";
  return [
    h("p", { class: "soft" }, how),
    h("pre", {}, `${expression} = ${result}`),
    inputs.map((input) => h("div", { class: "inner" }, provenance(input))),
  ];
}

/** @type {(source: any) => Child} */
function passage(source) {
  const marked = (words) =>
    words.split(source.written).flatMap((part, index) => [index > 0 && h("mark", {}, source.written), part]);
  const lines = source.passage.split("\n").filter(Boolean);
  const rows = lines.filter((line) => line.startsWith("|")).map((line) => line.slice(1, -1).split("|").map(marked));
  const place = [source.section, source.row, source.column].filter(Boolean).join(" › ");
  const unseen = !source.shown && " (in no result that the agent was shown)";
  return [
    h("p", { class: "soft" }, address(source.url), h("br"), place, unseen),
    lines.filter((line) => !line.startsWith("|")).map((line) => h("p", {}, marked(line.replace(/^#+ /, "")))),
    rows.length > 0 && plainTable(rows[0], rows.slice(1)),
  ];
}
