// Says whether what is shown is live, stopped or out of date.

/** @typedef {{error: Error | null, heardAt: Date}} Connection */

/** @type {(data: Data, connection: Connection) => {text: string, tone: string, warnings: string[]}} */
function liveStatus(data, { error, heardAt }) {
  if (error) {
    const isSilent = error instanceof TypeError || error.name === "TimeoutError";
    const cause = isSilent ? "The server does not answer. Start `tickmark view` again" : error.message;
    const warning = `${cause}. This page shows the runs as they were at ${heardAt.toLocaleTimeString()}.`;
    return { text: isSilent ? "Disconnected" : "Not updating", tone: "bad", warnings: [warning] };
  }
  if (data.report.complete) return { text: "", tone: "", warnings: [] };
  const done = data.episodes.filter((episode) => episode.complete).length;
  const progress = `${number(done)} of ${counted(data.episodes.length, "episode")} done`;
  const unfinished = distinct(data.models.filter((model) => !model.complete).map((model) => model.run));
  const stopped = unfinished.filter((run) => data.running?.[run] === false).map((run) => data.report.runs[run]);
  // What an imported or served run lacks cannot be played.
  const resumable = stopped.filter((run) => !run.imported && !run.served);
  const warnings = resumable.map(({ run, path }) => `${run} is not running. Go on with \`tickmark resume ${path}\`.`);
  if (unfinished.some((run) => data.running?.[run])) return { text: `Live: ${progress}`, tone: "good", warnings };
  return { text: `${resumable.length ? "Stopped" : "Incomplete"}: ${progress}`, tone: "warn", warnings };
}

/** @type {(data: Data, connection: Connection) => void} */
function showStatus(data, connection) {
  const { text, tone, warnings } = liveStatus(data, connection);
  patchChildren(document.getElementById("live"), h("span", {}, text && pill(text, tone)));
  patchChildren(document.getElementById("warnings"), h("div", {}, warnings.map((it) => note(withCode(it)))));
}
