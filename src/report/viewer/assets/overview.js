const CAUSES = {
  never_reached: "The figure is in nothing that the agent fetched or calculated",
  not_retrieved: "The figure is in a fetched document, but was never shown",
  not_used: "The figure was shown or calculated, but is not in the answer",
  in_answer: "The figure is in the answer, so look at the verdict",
};

/** @type {(score: any) => Child} */
const estimate = (score) => [h("b", {}, percent(score.mean)), score.sem != null && h("small", {}, ` ± ${(score.sem * 100).toFixed(1)}`)];
/** @type {(model: any) => HTMLElement} */
const modelLink = (model) => h("a", { href: episodesLink({ model: model.index }) }, keyed(model.fill, model.label));
/**
 * Models are ranked by this, so that a few lucky episodes put none first.
 * @type {(model: any) => number}
 */
const sureScore = ({ partial_credit: { mean, lowest } }) => (mean == null ? -1 : lowest);

/** @type {(data: any) => Child} */
function overviewPage(data) {
  const { runs } = data.report;
  const models = data.report.models
    .map((model, index) => ({ ...model, index, fill: colour(index), standing: data.standings[index] }))
    .sort((a, b) => sureScore(b) - sureScore(a) || b.complete - a.complete);
  const graded = models.filter((model) => model.partial_credit.highest != null);
  const about = (run) => `${run.run}: ${number(run.questions)} questions, ${run.trials} ${run.trials === 1 ? "trial" : "trials"}, ${
    run.jury ? `judged by ${run.jury.judges.map((judge) => judge.judge).join(", ")}` : "no jury"}`;
  return [
    h("h1", {}, [...new Set(runs.map((run) => run.set))].join(", ")),
    h("p", { class: "soft" }, runs.map((run) => h("div", {}, about(run)))),
    data.notes.map((note) => h("div", { class: "note" }, note)),
    data.own_scores.flatMap((benchmark) => data[benchmark]).map((scores) => scores && ownScoreCards(scores)),
    graded.length > 0 && [leaderboard(graded), reasoning(graded), categories(graded), tradeOffs(graded, models, data.tools)],
    effort(models, data.tools),
    latency(models),
    h("div", { class: "grid" }, grounding(models), runs.map(juryCard)),
  ];
}

/** @type {(models: any[]) => Child} */
function leaderboard(models) {
  const row = (model) => {
    const { mean, sem, ci95, lowest, highest } = model.partial_credit;
    const bars = [{ from: 0, to: lowest, fill: model.fill }, model.complete ? { from: mean - (sem ?? 0), to: mean + (sem ?? 0) } : { from: lowest, to: highest }];
    return [
      [modelLink(model), !model.complete && [" ", pill(`incomplete: ${percent(lowest)} to ${percent(highest)}`, "warn")]],
      track(bars, percent(mean)),
      estimate(model.partial_credit),
      ci95 ? ci95.map(percent).join(" to ") : "–",
      estimate(model.all_pass),
      model.cost_per_episode_usd == null && model.cost_usd != null ? "–" : dollars(model.cost_per_episode_usd),
      duration(model.episode_latency_ms.mean),
    ];
  };
  const header = ["Model", "", "Partial Credit", "95% over questions", "All-Pass", "Cost / episode", "Time / episode"];
  return card("Leaderboard", "Error bars are the standard error over trials, or the scores still possible while episodes are unscored.", table(header, models.map(row), { 1: "wide" }));
}

/** @type {(models: any[]) => Child} */
function reasoning(models) {
  const rows = models.filter((model) => model.reasoning).map((model) => [modelLink(model), ...Object.values(model.reasoning).map(percent)]);
  const header = ["Model", "Accuracy", "Abstention rate", "Accuracy of attempted"];
  return rows.length > 0 && card("Financial Reasoning", "Accuracy counts abstaining as correct.", table(header, rows));
}

/** @type {(models: any[]) => Child} */
function categories(models) {
  const names = [...new Set(models.flatMap((model) => Object.keys(model.categories)))].sort();
  const cell = (model, category) => {
    const mean = model.categories[category]?.partial_credit?.mean;
    const style = `background:color-mix(in srgb, var(--model) ${(mean ?? 0) * 50}%, var(--well))`;
    return h("a", { href: episodesLink({ model: model.index, category }), style }, percent(mean));
  };
  const rows = models.map((model) => [modelLink(model), ...names.map((name) => cell(model, name))]);
  return names.length > 1 && card("Partial Credit by category", "", h("div", { class: "heat" }, table(["Model", ...names], rows)));
}

/** @type {(graded: any[], models: any[], tools: string[]) => Child} */
function tradeOffs(graded, models, tools) {
  const points = (x, front) =>
    graded.map((model) => ({ name: model.complete ? model.label : `${model.label} (incomplete)`, fill: model.fill, x: x(model), y: model.partial_credit.mean, isOnFront: model.standing[front] }));
  const hint = "Ringed models are on the Pareto front: none is better for less.";
  const cost = (value) => `$${+value.toPrecision(3)}`;
  const slowest = Math.max(...graded.map((model) => model.episode_latency_ms.mean ?? 0));
  const [unit, ms] = slowest >= 120e3 ? ["min", 60e3] : slowest >= 1e3 ? ["s", 1e3] : ["ms", 1];
  const time = ({ episode_latency_ms: { mean } }) => (mean == null ? null : mean / ms);
  return h(
    "div",
    { class: "grid" },
    card("Accuracy against cost", hint, scatter(points((it) => it.cost_per_episode_usd, "on_cost_front"), "Cost per episode", cost)),
    card("Accuracy against latency", hint, scatter(points(time, "on_latency_front"), "Time per episode", (value) => `${+value.toPrecision(3)} ${unit}`)),
    card("Partial Credit against All-Pass", "The further left, the more answers were right only in part.",
      scatter(points((it) => it.all_pass.mean), "All-Pass", (value) => `${Math.round(value * 100)}%`, 1)),
    toolMix(models, tools),
  );
}

/** @type {(models: any[], tools: string[]) => Child} */
function toolMix(models, tools) {
  const series = models.flatMap((model) => {
    const calls = tools.map((tool) => model.tool_calls[tool] ?? 0);
    return sum(calls) ? [{ name: model.label, fill: model.fill, shares: calls.map((count) => count / sum(calls)) }] : [];
  });
  if (!series.length) return null;
  const chart = [radar(tools, series), h("div", { class: "legend" }, series.map((it) => keyed(it.fill, it.name)))];
  return card("Tool mix", "Each tool's share of a model's calls.", chart);
}

/** @type {(models: any[], tools: string[]) => Child} */
function effort(models, tools) {
  const row = (model) => {
    const known = model.episodes.filter((it) => it.turns != null);
    const isUnknown = known.length < model.episodes.length && model.turns.mean == null;
    const each = (counts) => (isUnknown ? "unknown" : number(sum(Object.values(counts)) / known.length, 1));
    const having = (status) => h("a", { href: episodesLink({ model: model.index, status }) }, model.episodes.filter((it) => it.status === status).length);
    const tokens = [model.tokens.input, model.tokens.output].map((count) => (count == null ? "unknown" : number(count)));
    return [modelLink(model), isUnknown ? "unknown" : number(model.turns.mean, 1), each(model.tool_calls), each(model.tool_errors), ...["answered", "limit", "error", "pending"].map(having), ...tokens, dollars(model.cost_usd)];
  };
  const header = ["Model", "Turns / episode", "Calls / episode", "Tool errors / episode", "Answered", "Limit", "Error", "Pending", "Input tokens", "Output tokens", "Cost"];
  return [card("Turns, calls and errors", "", table(header, models.map(row))), models.every((it) => it.partial_credit.highest == null) && toolMix(models, tools)];
}

/** @type {(models: any[]) => Child} */
function latency(models) {
  const spread = (times) => (times?.p50 == null ? "–" : [duration(times.p50), h("small", {}, ` / ${duration(times.p95)}`)]);
  const rows = (names, pick) => names.map((name) => [name, ...models.map((model) => spread(pick(model, name)))]);
  const parts = { "Whole turn": "turn_latency_ms", Model: "model_latency_ms", Tools: "tool_latency_ms", Waiting: "wait_ms" };
  const tools = [...new Set(models.flatMap((model) => Object.keys(model.latency_by_tool_ms)))];
  const header = () => ["", ...models.map((model) => keyed(model.fill, model.label))];
  return h(
    "div",
    { class: models.length < 4 && "grid" },
    card("Latency per turn", "Median / 95th percentile. Waiting for rate limits and retries is no part of a turn.",
      table(header(), rows(Object.keys(parts), (model, name) => model[parts[name]]))),
    tools.length > 0 && card("Latency per tool", "Median / 95th percentile.", table(header(), rows(tools, (model, name) => model.latency_by_tool_ms[name]))),
  );
}

/** @type {(models: any[]) => Child} */
function grounding(models) {
  const isChecked = (model) => model.turns.mean == null && model.audit.grounded != null;
  const audited = models.filter((model) => model.audit.episodes && (Object.keys(model.tool_calls).length || isChecked(model)));
  const share = ({ grounded, figures }) => [h("b", {}, percent(grounded)), figures.unchecked > 0 && `, with ${figures.unchecked} unchecked`];
  const rows = audited.map((model) => [modelLink(model), share(model.audit), ...Object.keys(CAUSES).map((cause) => model.audit.causes[cause] ?? 0)]);
  const header = ["Model", "Figures grounded", ...Object.entries(CAUSES).map(([cause, title]) => h("span", { title }, spaced(cause)))];
  return rows.length > 0 && card("Audit", "Figures traced to a source, and how far the figure of each failed check had got.", table(header, rows));
}

/** @type {(run: any) => Child} */
function juryCard({ run, jury }) {
  if (!jury) return null;
  const kappa = jury.fleiss_kappa == null ? "" : `Fleiss' kappa ${jury.fleiss_kappa.toFixed(2)}. `;
  const alone = (judge) => Object.entries(judge.partial_credit_alone).map(([model, score]) => h("div", {}, h("small", {}, `${model} `), percent(score)));
  const rows = jury.judges.map((judge) => [judge.judge, percent(judge.pass_rate), percent(judge.failure_rate), alone(judge)]);
  const hint = `${kappa}Dealbreakers decided on a split vote: ${jury.split_dealbreakers.length}.`;
  return card(`Jury of ${run}`, hint, table(["Judge", "Passes", "No vote", "Partial Credit by it alone"], rows));
}

/**
 * A benchmark's own tables and curves, as the command prepared them.
 * @type {(results: {tables: {title: string, header: string[], rows: string[][]}[], curves: any[], notes: string[]}) => Child}
 */
function ownScoreCards({ tables, curves, notes }) {
  const curve = ({ title, dates, lines }) => {
    const values = lines.flatMap((line) => line.values);
    const steps = ticks(Math.max(...values) - Math.min(...values));
    const low = Math.floor(Math.min(...values) / steps[1]) * steps[1];
    const y = [...steps, steps.at(-1) + steps[1]].map((step) => low + step);
    const axes = { x: [0, Math.floor(dates.length / 2), dates.length - 1], y, xText: (day) => dates[day], yText: (value) => `${+value.toFixed(1)}%`, xName: "" };
    const draw = ({ x, y }) => lines.map((line, index) =>
      svg("polyline", { points: line.values.map((value, day) => `${x(day)},${y(value)}`).join(" "), fill: "none", stroke: colour(index), "stroke-width": 2 }));
    return card(title, "Cumulative return.", plot(title, draw, axes), h("div", { class: "legend" }, lines.map((line, index) => keyed(colour(index), line.name))));
  };
  return [
    notes.map((note) => h("div", { class: "note" }, note)),
    tables.map(({ title, header, rows }) => card(title, "", table(header, rows, { 1: "left", [header.indexOf("Also")]: "left soft" }))),
    h("div", { class: "grid" }, curves.map(curve)),
  ];
}
