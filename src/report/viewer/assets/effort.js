// The overview's cards on how the agents worked: tools, turns, time and grounding.

/** How far the figure of a failed check had got. */
const CAUSES = {
  never_reached: "The figure is in nothing that the agent fetched or calculated",
  not_retrieved: "The figure is in a fetched document, but was never shown",
  not_used: "The figure was shown or calculated, but is not in the answer",
  in_answer: "The figure is in the answer, so look at the verdict",
};

/** @type {(models: Model[], tools: string[]) => Child} */
function toolMixCard(models, tools) {
  const series = models.flatMap(({ label, fill, tool_calls }) => {
    const calls = tools.map((tool) => tool_calls[tool] ?? 0);
    return sum(calls) ? [{ name: label, fill, shares: calls.map((count) => count / sum(calls)) }] : [];
  });
  if (!series.length) return null;
  return card("Tool mix", "Each tool's share of a model's calls.", radar(tools, series), legend(series));
}

/** @type {(models: Model[]) => Child} */
function effortCard(models) {
  const cells = (model) => {
    const ended = model.episodes.filter((episode) => ["answered", "limit"].includes(episode.status));
    const known = ended.filter((episode) => episode.turns != null);
    const each = (field) => {
      if (known.length) return number(sum(known.map((episode) => episode[field])) / known.length, 1);
      return ended.length ? "unknown" : "–";
    };
    const having = (status) => {
      const count = model.episodes.filter((episode) => episode.status === status).length;
      return count ? h("a", { href: episodesLink({ ...modelFilter(model), status }) }, number(count)) : "0";
    };
    return [
      ...["turns", "tool_calls", "tool_errors"].map(each),
      ...["answered", "limit", "error", "pending"].map(having),
      ...[model.tokens.input, model.tokens.output].map((count) => (count == null ? "unknown" : number(count))),
      dollars(model.cost_usd),
    ];
  };
  const header = [
    ...["Turns / episode", "Calls / episode", "Tool errors / episode"],
    ...["Answered", "Limit", "Error", "Pending", "Input tokens", "Output tokens", "Cost"],
  ];
  const hint = "Means are over the episodes that were answered or reached a limit.";
  return card("Turns, calls and errors", hint, modelTable(models, header, cells));
}

/** @type {(models: Model[]) => Child} */
function latencyCards(models) {
  const timed = models.filter((model) => model.turn_latency_ms.p50 != null);
  const spread = (it) => (it?.p50 == null ? "–" : [duration(it.p50), h("small", {}, ` / ${duration(it.p95)}`)]);
  const parts = ["turn_latency_ms", "model_latency_ms", "tool_latency_ms", "wait_ms"];
  const header = ["Whole turn", "In the model", "In tools", "Waiting"];
  const byTurn = modelTable(timed, header, (model) => parts.map((part) => spread(model[part])));
  const tools = distinct(timed.flatMap((model) => Object.keys(model.latency_by_tool_ms)));
  const byTool = modelTable(timed, tools.map(spaced), (it) => tools.map((tool) => spread(it.latency_by_tool_ms[tool])));
  const hint = "Median / 95th percentile.";
  return [
    timed.length > 0 && card("Latency per turn", `${hint} Waiting is no part of a turn.`, byTurn),
    tools.length > 0 && card("Latency per tool", hint, byTool),
  ];
}

/** @type {(models: Model[]) => Child} */
function auditCard(models) {
  const isChecked = (model) => model.turns.mean == null && model.audit.grounded != null;
  const audited = models.filter((it) => it.audit.episodes && (Object.keys(it.tool_calls).length || isChecked(it)));
  const cells = ({ audit: { grounded, figures, causes } }) => [
    [h("b", {}, percent(grounded)), figures.unchecked > 0 && h("small", {}, ` ${number(figures.unchecked)} unchecked`)],
    ...Object.keys(CAUSES).map((cause) => causes[cause] ?? 0),
  ];
  const causes = Object.entries(CAUSES).map(([cause, title]) => h("span", { title }, spaced(cause)));
  const hint = "Figures traced to a source, and how far the figure of each failed check had got.";
  return audited.length > 0 && card("Audit", hint, modelTable(audited, ["Figures grounded", ...causes], cells));
}
