// The list of episodes. Its filters, its order and its length are all kept in the address.

const PAGE_ROWS = 200;
const TONES = { answered: "good", limit: "bad", error: "warn", pending: "soft" };
/** Each checkbox's name, label and test. */
const FLAGS = [
  ["dealbreaker", "Failed a dealbreaker", (episode) => episode.failed_dealbreaker],
  ["tool_errors", "Tool errors", (episode) => episode.tool_errors > 0],
  ["split", "Split votes", (episode) => episode.split_votes > 0],
];
const byName = new Intl.Collator("en", { numeric: true }).compare;

/** @typedef {Record<string, string>} Filters */
/** @typedef {{name: string, title: string, value: (it: Episode) => any, cell: (it: Episode) => Child}} Column */

/** @type {(episode: Episode | Detail) => HTMLElement} */
const statusPill = ({ reason, status }) => pill(reason ? `limit: ${spaced(reason)}` : status, TONES[status]);
/** @type {(passed: boolean | null, otherwise: string) => string} */
const passTone = (passed, otherwise) => (passed == null ? otherwise : passed ? "good" : "bad");
/** @type {(outcome: {text: string, is_right: boolean | null}) => HTMLElement} */
const outcomePill = ({ text, is_right }) => pill(text, passTone(is_right, "soft"));

/** @type {(episode: Episode) => Child} */
function statusCell(episode) {
  return h(
    "span",
    { class: "pills" },
    statusPill(episode),
    episode.failed_dealbreaker && pill("dealbreaker", "bad"),
    episode.tool_errors > 0 && pill(counted(episode.tool_errors, "tool error"), "warn"),
    episode.split_votes > 0 && pill(counted(episode.split_votes, "split vote"), "soft"),
  );
}

/**
 * Only those that some episode has a value for. `about` gives the line under a question's id.
 * @type {(episodes: Episode[], about: (episode: Episode) => string) => Column[]}
 */
function listColumns(episodes, about) {
  const question = (it) => [h("a", { href: episodeLink(it) }, it.question), h("div", { class: "clipped" }, about(it))];
  const columns = [
    ["question", "Question", (it) => it.question, question],
    ["model", "Model", (it) => it.owner.label, (it) => keyed(it.owner.fill, it.owner.label)],
    ["status", "Status", (it) => it.status, statusCell],
    ["score", "Partial Credit", (it) => it.partial_credit, (it) => h("b", {}, percent(it.partial_credit))],
    ["result", "Result", (it) => it.outcome?.text, (it) => (it.outcome ? outcomePill(it.outcome) : "–")],
    ["trial", "Trial", (it) => it.trial, (it) => it.trial],
    ["turns", "Turns", (it) => it.turns, (it) => it.turns ?? "unknown"],
    ["time", "Time", (it) => it.latency_ms, (it) => duration(it.latency_ms)],
    ["cost", "Cost", (it) => it.cost_usd, (it) => dollars(it.cost_usd)],
  ];
  return columns
    .map(([name, title, value, cell]) => ({ name, title, value, cell }))
    .filter(({ value }) => episodes.some((episode) => value(episode) != null));
}

/**
 * `sort` is a column's name, after a minus for the largest first. Unknown values come last either way.
 * @type {(episodes: Episode[], columns: Column[], sort?: string) => Episode[]}
 */
function sorted(episodes, columns, sort = "") {
  const column = columns.find(({ name }) => name === sort.replace(/^-/, ""));
  if (!column) return episodes;
  const direction = sort.startsWith("-") ? -1 : 1;
  return episodes.toSorted((one, other) => {
    const [a, b] = [column.value(one), column.value(other)];
    if (a == null || b == null) return (a == null) - (b == null);
    return direction * (typeof a === "string" ? byName(a, b) : a - b);
  });
}

/** @type {(episodes: Episode[], filters: Filters, lossesOf: (episode: Episode) => Loss[]) => Episode[]} */
function filtered(episodes, filters, lossesOf) {
  const words = (filters.search ?? "").toLowerCase().split(/\s+/);
  const searched = (episode) => `${episode.question} ${episode.text} ${episode.detail ?? ""}`.toLowerCase();
  return episodes.filter(
    (episode) =>
      isOfRun(episode.owner, filters.run) &&
      (!filters.model || episode.owner.model === filters.model) &&
      (!filters.cause || lossesOf(episode).some((loss) => loss.cause === filters.cause)) &&
      ["category", "status", "question"].every((name) => !filters[name] || episode[name] === filters[name]) &&
      FLAGS.every(([name, , holds]) => !filters[name] || holds(episode)) &&
      words.every((word) => searched(episode).includes(word)),
  );
}

/** @type {(data: Data, filters: Filters, columns: Column[], change: (changed: Filters) => void) => HTMLElement} */
function filterForm(data, filters, columns, change) {
  const menu = (label, name, options) => {
    const option = ([value, text]) =>
      h("option", { value, "data-key": value, selected: filters[name] === value }, text);
    return h("label", { "data-key": name }, label, h("select", { name, "aria-label": label }, options.map(option)));
  };
  // A menu with nothing to choose between is left out, unless the address uses it.
  const choice = (label, name, values, text = (value) => value) => {
    const all = distinct([...values, filters[name]].filter(Boolean)).sort(byName);
    return (all.length > 1 || filters[name]) && menu(label, name, [["", "All"], ...all.map((it) => [it, text(it)])]);
  };
  const flag = ([name, label]) =>
    h("label", { class: "inline" }, h("input", { name, type: "checkbox", checked: Boolean(filters[name]) }), label);
  const causes = (data.failures?.runs ?? []).flatMap((run) => run?.causes ?? []);
  const orders = columns.flatMap(({ name, title }) => [[name, `${title} ↑`], [`-${name}`, `${title} ↓`]]);
  const search = h("input", { name: "search", type: "search", value: filters.search, placeholder: "Question or id" });
  const input = ({ target: { name, type, checked, value } }) =>
    change({ [name]: type === "checkbox" && !checked ? "" : value });
  return h(
    "form",
    { class: "filters", submit: (event) => event.preventDefault(), input },
    data.report.runs.length > 1 && choice("Run", "run", data.models.map((model) => model.runName)),
    choice("Model", "model", data.models.map((model) => model.model)),
    choice("Category", "category", data.episodes.map((episode) => episode.category)),
    choice("Status", "status", Object.keys(TONES)),
    choice("Cause", "cause", causes.map(({ cause }) => cause), spaced),
    menu("Sort by", "sort", [["", "As run"], ...orders]),
    h("label", { "data-key": "search" }, "Search", search),
    h("div", { class: "flags" }, FLAGS.map(flag)),
  );
}

/** @type {(data: Data, query: URLSearchParams, go: (link: string) => void) => Child} */
function episodesPage(data, query, go) {
  const filters = Object.fromEntries(query);
  const change = (changed) => go(episodesLink({ ...Object.fromEntries(currentRoute().query), ...changed }));
  const lossesOf = lossFinder(data);
  const about = (it) => lossesOf(it).find((loss) => loss.cause === filters.cause)?.evidence ?? it.text.slice(0, 200);
  const columns = listColumns(data.episodes, about);
  const found = sorted(filtered(data.episodes, filters, lossesOf), columns, filters.sort);
  const shown = found.slice(0, Number(filters.rows) || PAGE_ROWS);
  const heading = ({ name, title }) => {
    const click = ({ target }) => {
      const sort = filters.sort === name ? `-${name}` : name;
      target.closest("main").querySelector("[name=sort]").value = sort;
      change({ sort });
    };
    const order = { [name]: "ascending", [`-${name}`]: "descending" }[filters.sort];
    return h("button", { class: "sort", "data-order": order, click }, title);
  };
  const rows = shown.map((episode) => columns.map(({ cell }) => cell(episode)));
  const classes = { 1: "left whole", 2: "left whole" };
  const more = () => change({ rows: shown.length + 5 * PAGE_ROWS });
  const count = `${number(found.length)} of ${counted(data.episodes.length, "episode")}`;
  const everyQuestion = h("a", { href: episodesLink({ ...filters, question: "" }) }, "Show every question");
  return [
    h("h1", {}, filters.question ? `Episodes of ${filters.question}` : "Episodes"),
    filterForm(data, filters, columns, change),
    h(
      "section",
      { class: "card list" },
      h("p", { class: "soft" }, h("span", { role: "status" }, count), filters.question && [". ", everyQuestion]),
      table(columns.map(heading), rows, classes, shown.map((episode) => episodeLink(episode))),
      found.length > shown.length && h("button", { click: more }, "Show more"),
    ),
  ];
}
