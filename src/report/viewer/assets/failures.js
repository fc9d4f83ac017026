// Where points were lost, and which checks are in doubt.

const CAUSES_SHOWN = 6;
const SUSPECTS_SHOWN = 4;

/** @typedef {{cause: string, meaning: string, points_lost: number, check: string | null, evidence: string}} Loss */

/** @type {(run: number, names: {model: string, question: string, trial: number}) => string} */
const lossKey = (run, { model, question, trial }) => JSON.stringify([run, model, question, trial]);

/**
 * Gives what `tickmark failures` says of an episode.
 * @type {(data: Data) => (episode: Episode) => Loss[]}
 */
function lossFinder({ failures }) {
  const losses = (failures?.runs ?? []).flatMap((ofRun, run) =>
    (ofRun?.causes ?? []).flatMap(({ cause, meaning, examples }) =>
      examples.map((example) => ({ ...example, cause, meaning, run })),
    ),
  );
  const byEpisode = Map.groupBy(losses, (loss) => lossKey(loss.run, loss));
  return (episode) => byEpisode.get(lossKey(episode.owner.run, episodeNames(episode))) ?? [];
}

/** @type {(data: Data) => Child} */
function failuresCard(data) {
  const title = "Where points were lost";
  if (!data.failures) return card(title, "Reading the episodes…");
  if (data.failures.error) return card(title, data.failures.error);
  const lossesOf = lossFinder(data);
  const all = data.episodes.flatMap((episode) => lossesOf(episode).map((loss) => ({ ...loss, episode })));
  if (!all.length) return null;
  const points = (losses) => sum(losses.map((loss) => loss.points_lost));
  const causes = [...Map.groupBy(all, (loss) => loss.cause).values()].sort((a, b) => points(b) - points(a));
  const row = (losses) => {
    const { cause, meaning } = losses[0];
    const shares = [...Map.groupBy(losses, (loss) => loss.episode.owner)];
    let to = 0;
    const spans = shares.map(([{ fill }, own]) => ({ from: to, to: (to += points(own) / points(causes[0])), fill }));
    return [
      [h("a", { href: episodesLink({ cause }) }, spaced(cause)), h("div", { class: "soft" }, meaning)],
      track(spans, shares.map(([model, own]) => `${model.label}: ${number(points(own), 2)}`).join(", "), "parts"),
      h("b", {}, number(points(losses), 2)),
      number(distinct(losses.map((loss) => loss.episode)).length),
    ];
  };
  const draw = (some) => table(["Cause", "", "Points", "Episodes"], some.map(row), { 1: "wide" });
  const scored = data.episodes.filter((episode) => episode.partial_credit != null).length;
  const hint = `${number(points(all), 2)} of ${counted(scored, "point")}, at one for each scored episode.`;
  return card(title, hint, folded(causes, CAUSES_SHOWN, "cause", draw));
}

/** @type {(suspect: any) => string} */
function whySuspect({ reason, agreed, answers, split }) {
  if (agreed) return `${agreed.answers} of ${answers} say ${agreed.figure}`;
  return reason === "split_jury" ? `jury split on ${split} of ${answers}` : "every model fails";
}

/** @type {(data: Data) => Child} */
function suspectsCard({ report: { suspect_checks = [] } }) {
  const item = (suspect) =>
    h(
      "div",
      { class: "item", "data-key": `${suspect.question} ${suspect.check}` },
      h("a", { href: episodesLink({ question: suspect.question }) }, `${suspect.question}, check ${suspect.check}`),
      [" ", pill(whySuspect(suspect), "warn"), suspect.dealbreaker && [" ", pill("dealbreaker", "bad")]],
      h("div", { class: "soft" }, suspect.criteria),
    );
  const items = folded(suspect_checks, SUSPECTS_SHOWN, "check", (some) => some.map(item));
  return suspect_checks.length > 0 && card("Suspect checks", "The fault may lie in the rubric or the jury.", items);
}
