
const PAGE_ROWS = 200;
const TONES = { answered: "good", limit: "bad", error: "warn", pending: "soft" };

/** @type {(filters: Record<string, string | number>) => string} */
const episodesLink = (filters) => `#/episodes?${new URLSearchParams(Object.entries(filters).filter(([, value]) => value !== ""))}`;
/** @type {(episode: any) => HTMLElement} */
const statusPill = (episode) => pill(episode.reason ? `limit: ${spaced(episode.reason)}` : episode.status, TONES[episode.status]);

/** @type {(data: any) => any[]} */
function allEpisodes(data) {
  return data.report.models.flatMap((model, at) => {
    const texts = new Map(Object.entries(data.questions[model.run]));
    return model.episodes.map((episode, index) => ({
      ...episode, model: at, label: model.label, key: `${at}-${index}`, text: texts.get(episode.question), category: episode.category ?? "Uncategorised",
    }));
  });
}

/** @type {(data: any, query: URLSearchParams) => Child} */
function episodesPage(data, query) {
  const all = allEpisodes(data);
  const list = h("section", { class: "card" });
  const choice = (label, name, options) =>
    h("label", {}, label, h("select", { name, "aria-label": label },
      [["", "All"], ...options].map(([value, text]) => h("option", { value, selected: query.get(name) === String(value) }, text))));
  const distinct = (values) => [...new Set(values)].sort().map((value) => [value, value]);
  const form = h(
    "form",
    { class: "filters", submit: (event) => event.preventDefault(), input: () => show(PAGE_ROWS) },
    choice("Model", "model", data.report.models.map((model, index) => [index, model.label])),
    choice("Category", "category", distinct(all.map((episode) => episode.category))),
    choice("Status", "status", Object.keys(TONES).map((status) => [status, status])),
    h("label", {}, "Search", h("input", { name: "search", type: "search", value: query.get("search"), placeholder: "Question or id", size: 28 })),
    h("label", { class: "inline" }, h("input", { name: "dealbreaker", type: "checkbox", checked: query.has("dealbreaker") }), "Failed a dealbreaker"),
  );

  function show(most) {
    const filters = Object.fromEntries(new FormData(form));
    history.replaceState(null, "", episodesLink(filters));
    const words = filters.search.toLowerCase().split(/\s+/);
    const found = all.filter((episode) =>
      ["model", "category", "status"].every((name) => !filters[name] || String(episode[name]) === filters[name]) &&
      (!filters.dealbreaker || episode.failed_dealbreaker) &&
      words.every((word) => `${episode.question} ${episode.text} ${episode.detail ?? ""}`.toLowerCase().includes(word)));
    const row = (episode) => [
      [h("a", { href: `#/episode/${episode.key}` }, episode.question), h("div", { class: "soft clipped" }, episode.text.slice(0, 200))],
      keyed(colour(episode.model), episode.label),
      episode.trial,
      [statusPill(episode), episode.failed_dealbreaker && [" ", pill("dealbreaker", "bad")]],
      h("b", {}, percent(episode.partial_credit)),
      episode.turns ?? "unknown",
      duration(episode.latency_ms),
      dollars(episode.cost_usd),
    ];
    list.replaceChildren(
      h("p", { class: "soft", role: "status" }, `${number(found.length)} of ${number(all.length)} episodes`),
      table(["Question", "Model", "Trial", "Status", "Partial Credit", "Turns", "Time", "Cost"], found.slice(0, most).map(row), { 1: "left", 3: "left" }),
      found.length > most ? h("button", { click: () => show(most + 5 * PAGE_ROWS) }, "Show more") : "",
    );
  }

  show(PAGE_ROWS);
  return [h("h1", {}, "Episodes"), form, list];
}
