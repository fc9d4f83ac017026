// Gets the data, from the server or from this file, and joins its lists.

/**
 * The overview, with these added. `failures` is missing until it has loaded.
 * @typedef {Record<string, any> & {models: Model[], episodes: Episode[], failures: any}} Data
 */
/**
 * A model's entry in the report, with its position there, its colour, and the name of its run in links.
 * @typedef {Record<string, any> & {index: number, fill: string, runName: string, episodes: Episode[]}} Model
 */
/**
 * An episode's entry in the report, with its model, its position in the model's list, and its question's text.
 * @typedef {Record<string, any> & {owner: Model, index: number, text: string}} Episode
 */
/**
 * All that happened in an episode.
 * @typedef {Record<string, any>} Detail
 */

const IS_SERVED = !document.getElementById("overview");
const OVERVIEW_TIMEOUT_MS = 30_000;

/** @type {(name: string, signal?: AbortSignal) => Promise<string>} */
async function loadText(name, signal) {
  if (!IS_SERVED) return document.getElementById(name).textContent;
  const response = await fetch(`api/${name.replaceAll("-", "/")}`, { signal });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

/** @type {(episode: Episode) => Promise<Detail>} */
async function loadDetail({ owner, index, question, trial }) {
  const detail = JSON.parse(await loadText(`episode-${owner.index}-${index}`));
  // Positions move when a run is extended, or the server is restarted on other runs.
  const isWanted = detail.model === owner.model && detail.question === question && detail.trial === trial;
  if (!isWanted) throw new Error("The runs have changed. This episode will open at the next refresh.");
  return detail;
}

/**
 * The overview has only the start of a long question, and two may start alike.
 * @type {(a: Episode, b: Episode) => boolean}
 */
function isSameQuestion(a, b) {
  const needsSameId = a.owner.run === b.owner.run || a.text.endsWith("…");
  return a.text === b.text && (!needsSameId || a.question === b.question);
}

/** @type {(overview: any, failures: any) => Data} */
function joined(overview, failures) {
  const { runs } = overview.report;
  const runName = ({ run, path }) => (runs.filter((other) => other.run === run).length > 1 ? path : run);
  const models = overview.report.models.map((entry, at) => {
    const model = { ...entry, index: at, fill: colour(at), standing: overview.standings[at] };
    const texts = new Map(Object.entries(overview.questions[entry.run]));
    model.runName = runName(runs[entry.run]);
    model.runPath = runs[entry.run].path;
    model.episodes = entry.episodes.map((episode, index) => ({
      ...episode,
      ...overview.listed[at][index],
      owner: model,
      index,
      text: texts.get(episode.question),
      category: episode.category ?? "Uncategorised",
    }));
    return model;
  });
  return { ...overview, models, episodes: models.flatMap((model) => model.episodes), failures };
}
