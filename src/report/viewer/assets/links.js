// The address bar. Links name runs, models and questions, so they hold however the runs are listed.

/** @typedef {{view: string, positions: string[], query: URLSearchParams}} Route */

/** @type {() => Route} */
function currentRoute() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const [view, ...positions] = path.split("/");
  return { view, positions, query: new URLSearchParams(query) };
}

/** @type {(filters: Record<string, string | number>) => string} */
function episodesLink(filters) {
  return `#/episodes?${new URLSearchParams(Object.entries(filters).filter(([, value]) => value !== ""))}`;
}

/** @type {(model: Model) => {run: string, model: string}} */
const modelFilter = (model) => ({ run: model.runName, model: model.model });
/** @type {(model: Model) => HTMLElement} */
const modelLink = (model) => h("a", { href: episodesLink(modelFilter(model)) }, keyed(model.fill, model.label));
/** @type {(model: Model, run: string | null) => boolean} */
const isOfRun = (model, run) => !run || run === model.runName || run === model.runPath;
/** @type {(episode: Episode) => Record<string, string | number>} */
const episodeNames = ({ owner, question, trial }) => ({ ...modelFilter(owner), question, trial });

/**
 * To one episode, or to two side by side.
 * @type {(...episodes: Episode[]) => string}
 */
function episodeLink(...episodes) {
  return `#/episode?${new URLSearchParams(episodes.flatMap((episode) => Object.entries(episodeNames(episode))))}`;
}

/** @type {(data: Data, query: URLSearchParams) => Episode[]} */
function linkedEpisodes(data, query) {
  const questions = query.getAll("question").slice(0, 2);
  if (!questions.length) throw new Error("There is no such episode.");
  return questions.map((question, side) => {
    const [run, model, trial = "1"] = ["run", "model", "trial"].map((name) => query.getAll(name)[side]);
    const isNamed = (it) => it.question === question && String(it.trial) === trial && it.owner.model === model;
    const episode = data.episodes.find((it) => isNamed(it) && isOfRun(it.owner, run));
    if (episode) return episode;
    throw new Error(`There is no such episode here: ${question}, trial ${trial}, by ${model} in the run ${run}.`);
  });
}

/**
 * Links once gave positions, as in `#/episode/0-3/1-3` and `#/episodes?model=1`. This is the same link by name.
 * @type {(data: Data, route: Route) => string | undefined}
 */
function linkByName(data, { view, positions, query }) {
  if (view === "episode" && positions.length) {
    const pairs = positions.map((position) => position.match(/^(\d+)-(\d+)$/)).filter(Boolean);
    const episodes = pairs.map(([, model, index]) => data.models[Number(model)]?.episodes[Number(index)]);
    return episodes.every(Boolean) ? episodeLink(...episodes) : undefined;
  }
  const name = query.get("model");
  const isPosition = /^\d+$/.test(name) && data.models[name] && !data.models.some((model) => model.model === name);
  return isPosition ? episodesLink({ ...Object.fromEntries(query), ...modelFilter(data.models[name]) }) : undefined;
}
