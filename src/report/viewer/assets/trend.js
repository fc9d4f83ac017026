// Each model's score from run to run, as `tickmark trend` gives it.

/** @type {(changes: any) => string[]} */
function changedKinds(changes) {
  if (!changes) return [];
  const questions = changes.questions_added + changes.questions_removed + changes.questions_redated;
  const kinds = { questions, rubrics: changes.rubrics_changed, jury: changes.jury_changed };
  return Object.keys(kinds).filter((kind) => kinds[kind]);
}

/** @type {(data: Data) => Child} */
function trendCards(data) {
  const runs = data.trend?.runs ?? [];
  const points = runs
    .flatMap((run, at) =>
      run.models.map((point) => {
        const owner = data.models.find((model) => model.model === point.model && model.runPath === run.path);
        return { ...point, run, at, owner };
      }),
    )
    .filter((point) => point.owner && point.partial_credit.mean != null);
  if (distinct(points.map((point) => point.at)).length < 2) return null;
  const row = ({ run, owner, partial_credit, complete, changes }) => [
    [modelLink(owner), h("div", { class: "soft" }, `${run.run}, ${run.date.slice(0, 16).replace("T", " ")} UTC`)],
    [estimate(partial_credit), !complete && [" ", pill("incomplete", "warn")]],
    changedKinds(changes).join(", ") || "–",
  ];
  const draw = (some) => table(["Model", "Partial Credit", "Changed"], some.map(row));
  const hint = "Scores on either side of a change do not measure the same thing.";
  return grid(
    "trend",
    card("Trend", "Partial Credit from run to run. A dashed line crosses a change.", trendChart(runs, points)),
    card("Runs, newest first", hint, folded(points.toReversed(), 5, "result", draw)),
  );
}

/** @type {(runs: any[], points: any[]) => Child} */
function trendChart(runs, points) {
  const series = [...Map.groupBy(points, (point) => point.model)].map(([name, own]) => {
    return { name, own, fill: own[0].owner.fill };
  });
  const draw = ({ x, y }) => {
    const place = (point) => [x(point.at), y(point.partial_credit.mean)];
    const mark = ({ own, fill }, point, index) => {
      const [cx, cy] = place(point);
      const kind = changedKinds(point.changes).length ? "line dashed" : "line";
      const title = svg("title", {}, `${point.model}, ${point.run.run}: ${percent(point.partial_credit.mean)}`);
      const dot = svg("circle", { cx, cy, r: 5, style: `fill:${fill}` }, title);
      return [
        index > 0 && svg("path", { class: kind, d: `M${place(own[index - 1])}L${cx},${cy}`, style: `stroke:${fill}` }),
        svg("a", { href: episodesLink(modelFilter(point.owner)) }, dot),
      ];
    };
    return series.map((it) => it.own.map((point, index) => mark(it, point, index)));
  };
  const xText = (at) => (runs[at].run.length > 10 ? `…${runs[at].run.slice(-9)}` : runs[at].run);
  const axes = { x: runs.map((_, at) => at), y: ticks(1), xText, yText: wholePercent, xName: "Run, oldest first" };
  return [plot("Partial Credit from run to run", draw, axes), legend(series)];
}
