// One episode, or two of one question side by side on one time scale.

/** @type {(data: Data, episodes: Episode[], details: Detail[]) => Child} */
function episodePage(data, episodes, details) {
  const lossesOf = lossFinder(data);
  const longest = Math.max(1e-3, ...details.flatMap((detail) => detail.steps.map(wallTime)));
  const sides = episodes.map((episode, side) => {
    const [detail, losses] = [details[side], lossesOf(episode)];
    const suffix = episodes.length > 1 ? ` · ${episode.owner.label}, trial ${episode.trial}` : "";
    return {
      Summary: summaryCard(episode, detail, losses),
      Result: ownResultCards(detail, suffix),
      Answer: answerCard(detail, suffix),
      Rubric: rubricCard(detail, losses, suffix),
      Timeline: timelineCard(detail, longest, suffix),
    };
  });
  const names = Object.keys(sides[0]).filter((name) => sides.some((side) => side[name]));
  const part = (name) => sides.map((side) => h("div", { "data-part": name }, side[name]));
  // One episode's answer stands beside its rubric.
  const isBeside = sides.length === 1 && names.includes("Rubric") && names.includes("Answer");
  const row = (name) => {
    if (sides.length > 1) return grid(name, part(name));
    if (isBeside && name === "Answer") return h("div", { class: "grid uneven" }, part("Answer"), part("Rubric"));
    return !(isBeside && name === "Rubric") && h("div", { "data-key": name }, part(name));
  };
  return [
    h("h1", {}, details[0].question),
    h("p", { class: "soft" }, `${episodes[0].category} · as of ${details[0].as_of}`),
    givenFirst(details[0]),
    h("p", { class: "prose asked", tabindex: 0 }, details[0].text),
    sideBySideMenu(data, episodes),
    h("nav", { class: "jumps", "aria-label": "Parts of the episode" }, names.map(jumpButton)),
    names.map(row),
  ];
}

/** @type {(name: string) => HTMLElement} */
function jumpButton(name) {
  return h("button", { click: () => document.querySelector(`[data-part=${name}]`).scrollIntoView() }, name);
}

/** @type {(data: Data, episodes: Episode[]) => Child} */
function sideBySideMenu(data, [own, beside]) {
  const others = data.episodes.filter((episode) => isSameQuestion(episode, own) && episode !== own);
  const option = (other) => {
    const value = episodeLink(own, other);
    const text = `${other.owner.label}, trial ${other.trial} (${other.outcome?.text ?? percent(other.partial_credit)})`;
    return h("option", { value, "data-key": value, selected: other === beside }, text);
  };
  const change = (event) => (location.hash = event.target.value);
  const menu = h("select", { change }, h("option", { value: episodeLink(own) }, "Nothing"), others.map(option));
  const label = h("label", { class: "whole" }, "Side by side with", menu);
  return others.length > 0 && h("form", { class: "filters" }, label);
}

/**
 * The earlier turns and the context that come before a question.
 * @type {(detail: Detail) => Child}
 */
function givenFirst({ history = [], context }) {
  const section = (title, text) => h("details", {}, h("summary", {}, title), h("p", { class: "prose" }, text));
  const turn = ({ prompt, reply }, index) =>
    section(`Earlier turn ${index + 1}`, `User: ${prompt}\n\nAssistant: ${reply}`);
  return [history.map(turn), context && section("Context", context)];
}

/** @type {(episode: Episode, detail: Detail, losses: Loss[]) => HTMLElement} */
function summaryCard({ owner }, detail, losses) {
  const { own_result, all_pass, tokens } = detail;
  const allPass = { true: "Yes", false: "No", null: "–" }[all_pass];
  const scores = own_result
    ? { Result: own_result.outcome.text }
    : { "Partial Credit": percent(detail.partial_credit), "All-Pass": allPass };
  const facts = {
    ...scores,
    Turns: detail.turns ?? "unknown",
    Time: duration(detail.latency_ms),
    Tokens: tokens.input == null ? "unknown" : number(tokens.input + tokens.output),
    Cost: dollars(detail.cost_usd),
  };
  const known = Object.entries(facts).filter(([, value]) => !["unknown", "–"].includes(value));
  const fact = ([name, value]) => h("div", {}, h("small", {}, name), h("b", {}, value));
  const fatal = detail.checks.filter((check) => check.dealbreaker && check.passed === false);
  const pills = [statusPill(detail), !detail.complete && [" ", pill("incomplete", "warn")]];
  return h(
    "section",
    { class: "card" },
    h("h2", {}, keyed(owner.fill, `${owner.label}, trial ${detail.trial}`), " ", pills),
    detail.detail && h("p", { class: "prose" }, detail.detail),
    h("div", { class: "facts" }, known.map(fact)),
    fatal.map(({ criteria }) => h("div", { class: "note fatal" }, h("b", {}, "Failed a dealbreaker: "), criteria)),
    losses.filter((loss) => loss.check == null).map(lossNote),
  );
}

/** @type {(detail: Detail, suffix: string) => Child} */
function ownResultCards({ own_result }, suffix) {
  if (!own_result) return null;
  const { replies, scores } = own_result;
  return [
    scores.curves.map((curve) => curveCard(curve, suffix)),
    scores.tables.map((it) => scoreTableCard(it, suffix)),
    replies.length > 0 && card(`Reply${suffix}`, "", replies.map((reply) => h("pre", { tabindex: 0 }, reply))),
    scores.notes.map((text) => note(text)),
  ];
}
