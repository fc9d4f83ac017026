// An episode's turns, each with its time and its messages.

/** @type {(step: any) => number} */
const wallTime = (step) => step.model_ms + step.tools_ms + step.wait_ms;

/** @type {(title: string, text: string, tone?: string) => Child} */
function message(title, text, tone) {
  return text && h("div", { "data-key": title }, h("small", { class: tone }, title), h("pre", { tabindex: 0 }, text));
}

/** @type {(call: any) => Child} */
function callMessages({ name, arguments: given, result }) {
  const cut = result?.cut;
  return [
    message(name, given || "{}"),
    message(result ? `Result, ${duration(result.ms)}` : "Not run", result?.text || " ", result?.is_error && "bad"),
    cut && note(`Cut to ${number(cut.to)} of ${number(cut.from)} characters in this file. The run has it all.`),
  ];
}

/**
 * The turn's time as a share of `longest`, with a thin bar for each call where there were several.
 * @type {(step: any, longest: number) => Child}
 */
function turnBars({ model_ms, tools_ms, wait_ms, calls }, longest) {
  const span = (from, ms, part) => ({ from: from / longest, to: (from + ms) / longest, fill: `var(--${part})` });
  const spans = [
    span(0, model_ms, "model"),
    span(model_ms, tools_ms, "tools"),
    span(model_ms + tools_ms, wait_ms, "waiting"),
  ];
  const lane = ({ name, result: { after_ms, ms } }) =>
    track([span(model_ms + after_ms, ms || 1e-3, "tools")], `${name}: ${duration(ms)}`, "thin");
  const lanes = calls.filter((call) => call.result).map(lane);
  const title = `Model ${duration(model_ms)}, tools ${duration(tools_ms)}, waiting ${duration(wait_ms)}`;
  return [track(spans, title), lanes.length > 1 && lanes];
}

/** @type {(calls: any[]) => Child} */
function toolsCalled(calls) {
  const byTool = [...Map.groupBy(calls, (call) => call.name)];
  const names = byTool.map(([name, same]) => (same.length > 1 ? `${name} ×${same.length}` : name));
  const errors = calls.filter((call) => call.result?.is_error).length;
  return [
    names.join(", ") || h("span", { class: "soft" }, "no tool call"),
    errors > 0 && [" ", pill(`${errors} failed`, "bad")],
  ];
}

/** @type {(detail: Detail, longest: number, suffix: string) => Child} */
function timelineCard({ steps, system, opening, timed }, longest, suffix) {
  const turn = (step, index) =>
    h(
      "details",
      { class: "turn", "data-key": index },
      h(
        "summary",
        {},
        h("span", {}, `Turn ${index + 1}`),
        h("span", {}, toolsCalled(step.calls)),
        h("div", {}, timed && turnBars(step, longest)),
        h("span", { class: "time" }, timed && duration(wallTime(step))),
      ),
      index === 0 && opening.map((text) => message("Told to the model", text)),
      step.retries.map((text) => message("Retried", text, "warn")),
      message("Reasoning", step.reasoning),
      message("Model", step.text),
      step.calls.map(callMessages),
      step.notices.map((text) => message("Told to the model", text)),
    );
  const parts = legend(["model", "tools", "waiting"].map((name) => ({ name, fill: `var(--${name})` })));
  const prompt = h("details", {}, h("summary", { class: "soft" }, "System prompt"), h("pre", { tabindex: 0 }, system));
  const widths = timed ? "Width is wall time; thin bars are calls that ran side by side. " : "";
  const hint = `${widths}Select a turn for its messages.`;
  return steps.length > 0 && card(`Timeline${suffix}`, hint, timed && parts, system && prompt, steps.map(turn));
}
