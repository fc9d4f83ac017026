// The overview's cards on scores.

/** @type {(score: any) => Child} */
function estimate({ mean, sem }) {
  return [h("b", {}, percent(mean)), sem != null && h("small", {}, ` ± ${(sem * 100).toFixed(1)}`)];
}

/**
 * A table with a row for each model, without the columns that are unknown for them all.
 * @type {(models: Model[], header: Child[], cells: (model: Model) => Child[]) => HTMLElement}
 */
function modelTable(models, header, cells) {
  const rows = models.map((model) => [modelLink(model), ...cells(model)]);
  const known = (row) => row.filter((_, column) => rows.some((other) => other[column] !== "unknown"));
  return table(known(["Model", ...header]), rows.map(known), {}, models.map((model) => model.label));
}

/** @type {(models: Model[]) => Child} */
function leaderboard(models) {
  const hasCost = models.some((model) => model.cost_per_episode_usd != null);
  const hasTime = models.some((model) => model.episode_latency_ms.mean != null);
  const isCorrected = models.some((model) => model.corrected);
  const interval = (ci95) => (ci95 ? `${number(ci95[0] * 100, 1)}–${percent(ci95[1])}` : "–");
  const corrected = ({ corrected: score }) => score && `${percent(score.mean)} (${interval(score.ci95)})`;
  const cost = ({ cost_per_episode_usd: each, cost_usd }) => (each == null && cost_usd != null ? "–" : dollars(each));
  const columns = [
    ["", scoreBar],
    ["Partial Credit", (model) => estimate(model.partial_credit)],
    ["95% over questions", (model) => interval(model.partial_credit.ci95)],
    isCorrected && ["Corrected by review", (model) => corrected(model) ?? "–"],
    ["All-Pass", (model) => estimate(model.all_pass)],
    hasCost && ["Cost / episode", cost],
    hasTime && ["Time / episode", (model) => duration(model.episode_latency_ms.mean)],
  ].filter(Boolean);
  const row = (model) => {
    const { lowest, highest } = model.partial_credit;
    const range = !model.complete && [" ", pill(`incomplete: ${percent(lowest)} to ${percent(highest)}`, "warn")];
    return [[modelLink(model), range], ...columns.map(([, cell]) => cell(model))];
  };
  const header = ["Model", ...columns.map(([title]) => title)];
  const hint = "Error bars are the standard error over trials, or an incomplete model's possible scores.";
  return card("Leaderboard", hint, table(header, models.map(row), { 1: "wide" }, models.map((model) => model.label)));
}

/** @type {(model: Model) => HTMLElement} */
function scoreBar({ partial_credit: { mean, sem, lowest, highest }, fill, complete }) {
  const error = complete ? { from: mean - (sem ?? 0), to: mean + (sem ?? 0) } : { from: lowest, to: highest };
  return track([{ from: 0, to: lowest, fill }, error], percent(mean));
}

/** @type {(models: Model[]) => Child} */
function reasoningCard(models) {
  const tested = models.filter((model) => model.reasoning);
  const header = ["Accuracy", "Abstention rate", "Accuracy of attempted"];
  const scores = modelTable(tested, header, (model) => Object.values(model.reasoning).map(percent));
  return tested.length > 0 && card("Financial Reasoning", "Accuracy counts abstaining as correct.", scores);
}

/** @type {(models: Model[]) => Child} */
function categoriesCard(models) {
  const names = distinct(models.flatMap((model) => Object.keys(model.categories))).sort();
  const cell = (model, category) => {
    const mean = model.categories[category]?.partial_credit?.mean;
    const style = `background:color-mix(in srgb, var(--model) ${(mean ?? 0) * 50}%, var(--well))`;
    return h("a", { href: episodesLink({ ...modelFilter(model), category }), style }, percent(mean));
  };
  const scores = modelTable(models, names, (model) => names.map((name) => cell(model, name)));
  return names.length > 1 && card("Partial Credit by category", "", h("div", { class: "heat" }, scores));
}

/** @type {(models: Model[]) => Child} */
function tradeOffCards(models) {
  const points = (x, front) =>
    models.map((model) => ({
      name: model.complete ? model.label : `${model.label} (incomplete)`,
      fill: model.fill,
      x: x(model),
      y: model.partial_credit.mean,
      isOnFront: model.standing[front],
    }));
  const slowest = Math.max(...models.map((model) => model.episode_latency_ms.mean ?? 0));
  const [unit, ms] = slowest >= 120e3 ? ["min", 60e3] : slowest >= 1e3 ? ["s", 1e3] : ["ms", 1];
  const times = points(({ episode_latency_ms: { mean } }) => (mean == null ? null : mean / ms), "on_latency_front");
  const costs = points((model) => model.cost_per_episode_usd, "on_cost_front");
  const byCost = scatter(costs, "Cost per episode", (value) => `$${+value.toPrecision(3)}`);
  const byTime = scatter(times, "Time per episode", (value) => `${+value.toPrecision(3)} ${unit}`);
  const byAllPass = scatter(points((model) => model.all_pass.mean), "All-Pass", wholePercent);
  const front = "Ringed models are on the Pareto front: none is better for less.";
  const partly = "The further left, the more answers were right only in part.";
  return [
    byCost && card("Accuracy against cost", front, byCost),
    byTime && card("Accuracy against latency", front, byTime),
    byAllPass && card("Partial Credit against All-Pass", partly, byAllPass),
  ];
}

/** @type {(run: any) => Child} */
function juryCard({ run, jury }) {
  if (!jury) return null;
  const kappa = jury.fleiss_kappa == null ? "" : `Fleiss' kappa ${jury.fleiss_kappa.toFixed(2)}. `;
  const hint = `${kappa}Dealbreakers decided on a split vote: ${jury.split_dealbreakers.length}.`;
  const judges = jury.judges.map((it) => [it.judge, percent(it.pass_rate), percent(it.failure_rate)]);
  const models = distinct(jury.judges.flatMap((judge) => Object.keys(judge.partial_credit_alone)));
  const alone = models.map((model) => [model, ...jury.judges.map((it) => percent(it.partial_credit_alone[model]))]);
  const byJudge = h(
    "details",
    { class: "more" },
    h("summary", {}, "Partial Credit by each judge alone"),
    table(["Model", ...jury.judges.map(({ judge }) => judge)], alone),
  );
  return card(`Jury of ${run}`, hint, plainTable(["Judge", "Passes", "No vote"], judges), judges.length > 1 && byJudge);
}
