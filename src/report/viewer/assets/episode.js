
/** @type {(turn: any) => number} */
const wallTime = (turn) => turn.model_ms + turn.tools_ms + turn.wait_ms;

/**
 * One episode, or two of one question side by side on one time scale.
 * @type {(data: any, keys: string[], episodes: any[]) => Child}
 */
function episodePage(data, keys, episodes) {
  const all = allEpisodes(data);
  const own = all.find((episode) => episode.key === keys[0]);
  const others = all.filter((episode) => episode.text === own.text && episode !== own);
  const change = (event) => (location.hash = `#/episode/${[keys[0], event.target.value].filter(Boolean).join("/")}`);
  const option = (it) => h("option", { value: it.key, selected: it.key === keys[1] }, `${it.label}, trial ${it.trial} (${percent(it.partial_credit)})`);
  const longest = Math.max(1e-3, ...episodes.flatMap((episode) => episode.steps.map(wallTime)));
  const parts = episodes.map((episode) => [summary(episode), answerCard(episode), rubric(episode), timeline(episode, longest)].map((part) => part || h("div")));
  const [[top, answer, checks, turns], second] = parts;
  return [
    h("h1", {}, episodes[0].question),
    h("p", { class: "soft" }, `${own.category} · as of ${episodes[0].as_of}`),
    givenFirst(episodes[0]),
    h("p", { class: "prose" }, episodes[0].text),
    others.length > 0 && h("div", { class: "filters" }, h("label", {}, "Side by side with", h("select", { change }, h("option", { value: "" }, "Nothing"), others.map(option)))),
    second
      ? h("div", { class: "grid" }, parts[0].map((part, index) => [part, second[index]]))
      : [top, episodes[0].checks.length ? h("div", { class: "grid" }, answer, checks) : answer, turns],
  ];
}

/**
 * The earlier turns and the context that come before a question.
 * @type {(episode: any) => Child}
 */
function givenFirst({ history = [], context }) {
  const folded = (title, text) => h("details", {}, h("summary", {}, title), h("p", { class: "prose" }, text));
  return [
    history.map(({ prompt, reply }, index) => folded(`Earlier turn ${index + 1}`, `User: ${prompt}\n\nAssistant: ${reply}`)),
    context && folded("Context", context),
  ];
}

/** @type {(episode: any) => Child} */
function summary(episode) {
  const facts = {
    "Partial Credit": percent(episode.partial_credit),
    "All-Pass": episode.all_pass == null ? "–" : episode.all_pass ? "Yes" : "No",
    Turns: episode.turns ?? "unknown",
    Time: duration(episode.latency_ms),
    Tokens: episode.tokens.input == null ? "unknown" : number(episode.tokens.input + episode.tokens.output),
    Cost: dollars(episode.cost_usd),
  };
  return h(
    "section",
    { class: "card" },
    h("h2", {}, `${episode.model}, trial ${episode.trial} `, statusPill(episode), !episode.complete && [" ", pill("incomplete", "warn")]),
    episode.detail && h("p", { class: "prose" }, episode.detail),
    h("div", { class: "facts" }, Object.entries(facts).map(([name, value]) => h("div", {}, h("small", {}, name), h("b", {}, value)))),
  );
}

/** @type {(status: string) => string} */
const tone = (status) => ({ misquoted: "bad", unsupported: "bad", unchecked: "soft" })[status] ?? "good";

/** @type {(episode: any) => Child} */
function answerCard({ answer, markdown, audit, audit_error, turns }) {
  if (answer == null) return null;
  const figures = audit?.figures ?? [];
  const tick = (index, text) => {
    const figure = figures[index];
    const label = `${figure.text}, ${figure.status}`;
    const attributes = { class: `figure ${tone(figure.status)}`, title: figure.status, "aria-label": label };
    return h("button", { ...attributes, click: () => openSource(figure) }, text);
  };
  const grounded = figures.filter((figure) => tone(figure.status) === "good").length;
  const unchecked = figures.filter((figure) => figure.status === "unchecked").length;
  const traced = turns == null && unchecked === figures.length ? "Grounding is unknown, since no steps were recorded." : `${grounded} of ${figures.length - unchecked} figures traced${unchecked ? `, and ${unchecked} unchecked` : ""}. Select one to see its source.`;
  const warnings = (urls, text) => (urls ?? []).map((url) => h("div", { class: "note" }, text, address(url)));
  return card(
    "Answer",
    audit_error ?? traced,
    renderMarkdown(markdown, tick),
    warnings(audit?.unseen_citations, "Cited, but never fetched or seen: "),
    warnings(audit?.undated_pages, "Page of unknown date: "),
  );
}

/** @type {(figure: any) => void} */
function openSource(figure) {
  const dialog = document.querySelector("dialog");
  dialog.replaceChildren(h("form", {}, h("button", { type: "button", click: () => dialog.close() }, "Close")), h("div", {}, traced(figure)));
  dialog.showModal();
}

/** @type {(figure: any) => Child} */
function traced({ text, status, source, mistake }) {
  const title = [h("h2", {}, `${text} `, pill(status, tone(status))), mistake && h("div", { class: "note" }, `Wrong ${mistake.kind}: ${mistake.says}.`)];
  if (!source && status === "unchecked") return [title, h("p", {}, "The run does not hold the documents that it may come from.")];
  if (!source) return [title, h("p", {}, status === "given" ? "It comes from the question." : "It is in no document, search result, price row or calculation.")];
  if (source.inputs) {
    const inputs = source.inputs.map((input) => h("div", { class: "inner" }, traced(input)));
    return [title, h("p", { class: "soft" }, source.kind === "calculation" ? `Calculated in turn ${source.turn}` : "Worked out without the calculator"), h("pre", {}, `${source.expression} = ${source.result}`), inputs];
  }
  const marked = (words) => words.split(source.written).flatMap((part, index) => [index > 0 && h("mark", {}, source.written), part]);
  const lines = source.passage.split("\n").filter(Boolean);
  const rows = lines.filter((line) => line.startsWith("|")).map((line) => line.slice(1, -1).split("|").map(marked));
  return [
    title,
    h("p", { class: "soft" }, address(source.url), h("br"), [source.section, source.row, source.column].filter(Boolean).join(" › "), !source.shown && " (in no result that the agent was shown)"),
    lines.filter((line) => !line.startsWith("|")).map((line) => h("p", {}, marked(line.replace(/^#+ /, "")))),
    rows.length > 0 && table(rows[0], rows.slice(1)),
  ];
}

/** @type {(episode: any) => Child} */
function rubric({ checks, judges, failed_checks }) {
  const tone = (passed) => (passed == null ? "warn" : passed ? "good" : "bad");
  const vote = (verdict, judge) =>
    h("div", { class: "vote" },
      pill(verdict?.declined ? "declined" : (verdict?.vote ?? "none"), tone({ pass: true, fail: false }[verdict?.vote])),
      h("div", {}, h("small", {}, `${judge}: `), verdict?.reason ?? "Has not voted."));
  const check = ({ criteria, kind, passed, dealbreaker, severity, votes, overrule }) => {
    const cause = failed_checks?.find((failed) => failed.criteria === criteria)?.cause;
    const weight = severity < 0 ? `a fault to avoid, penalty ${-severity}` : `severity ${severity}`;
    const needsJudge = !["matches", "used_tool", "cites"].includes(kind);
    const decided = needsJudge ? `${votes.filter((it) => it?.vote === "pass").length} of ${votes.length} pass` : kind;
    const tally = `${decided} · ${weight}${dealbreaker ? " · dealbreaker" : ""}`;
    return h(
      "details",
      { open: passed !== true },
      h("summary", {}, pill(passed == null ? "ungraded" : passed ? "pass" : "fail", tone(passed)), ` ${criteria} `, h("small", {}, tally)),
      cause && h("div", { class: "note" }, `${CAUSES[cause]}.`),
      overrule && h("div", { class: "note" }, `Overruled by ${overrule.by}: ${overrule.reason}`),
      needsJudge ? votes.map((verdict, seat) => vote(verdict, judges[seat])) : vote(votes[0], kind),
    );
  };
  return checks.length > 0 && card("Rubric", "Select a check for the judges' reasons.", checks.map(check));
}

/** @type {(episode: any, longest: number) => Child} */
function timeline({ steps, system, opening, timed }, longest) {
  const span = (from, ms, part) => ({ from: from / longest, to: (from + ms) / longest, fill: `var(--${part})` });
  const block = (title, text, tone) => text && h("div", {}, h("small", { class: tone }, title), h("pre", { tabindex: 0 }, text));
  const turn = (step, index) => {
    const { model_ms, tools_ms, wait_ms } = step;
    const done = step.calls.filter((call) => call.result);
    const bars = [span(0, model_ms, "model"), span(model_ms, tools_ms, "tools"), span(model_ms + tools_ms, wait_ms, "waiting")];
    const lanes = done.map(({ name, result }) => track([span(model_ms + result.after_ms, result.ms || 1e-3, "tools")], `${name}: ${duration(result.ms)}`, "thin"));
    const counted = [...Map.groupBy(step.calls, (call) => call.name)].map(([name, calls]) => (calls.length > 1 ? `${name} ×${calls.length}` : name));
    const errors = done.filter((call) => call.result.is_error).length;
    return h(
      "details",
      { class: "turn" },
      h("summary", {},
        h("span", {}, `Turn ${index + 1}`),
        h("span", {}, counted.join(", ") || h("span", { class: "soft" }, "no tool call"), errors > 0 && [" ", pill(`${errors} failed`, "bad")]),
        h("div", {}, timed && [track(bars, `Model ${duration(model_ms)}, tools ${duration(tools_ms)}, waiting ${duration(wait_ms)}`), lanes.length > 1 && lanes]),
        h("span", {}, timed && duration(wallTime(step)))),
      index === 0 && opening.map((text) => block("Told to the model", text)),
      step.retries.map((message) => block("Retried", message, "warn")),
      block("Reasoning", step.reasoning),
      block("Model", step.text),
      step.calls.map(({ name, arguments: given, result }) => [
        block(name, given || "{}"),
        block(result ? `Result, ${duration(result.ms)}` : "Not run", result?.text || " ", result?.is_error && "bad"),
      ]),
      step.notices.map((text) => block("Told to the model", text)),
    );
  };
  const legend = h("p", { class: "legend" }, ["model", "tools", "waiting"].map((part) => keyed(`var(--${part})`, part)));
  const prompt = system && h("details", {}, h("summary", { class: "soft" }, "System prompt"), h("pre", { tabindex: 0 }, system));
  return steps.length > 0 && card("Timeline", "Width is wall time; thin bars are calls that ran side by side. Select a turn for its messages.", legend, prompt, steps.map(turn));
}
