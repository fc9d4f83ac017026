// The overview: the verdict and the scores first, then what explains them.

const NOTES_SHOWN = 2;
const RUNS_SHOWN = 2;

/**
 * Models are ranked by this, so that a few lucky episodes put none first.
 * @type {(model: Model) => number}
 */
const sureScore = ({ partial_credit: { mean, lowest } }) => (mean == null ? -1 : lowest);

/** @type {(run: any) => HTMLElement} */
function aboutRun({ run, questions, trials, jury }) {
  const judges = jury ? `judged by ${jury.judges.map((judge) => judge.judge).join(", ")}` : "no jury";
  return h("div", {}, `${run}: ${counted(questions, "question")}, ${counted(trials, "trial")}, ${judges}`);
}

/** @type {(data: Data) => Child} */
function overviewPage(data) {
  const { runs } = data.report;
  const models = data.models.toSorted((a, b) => sureScore(b) - sureScore(a) || b.complete - a.complete);
  const graded = models.filter((model) => model.partial_credit.highest != null);
  const ownScores = data.own_scores.flatMap((benchmark) => data[benchmark]).filter(Boolean);
  const notes = [...data.notes, ...ownScores.flatMap((scores) => scores.notes)];
  const drawNotes = (some) => some.map((text) => note(withCode(text)));
  const isGraded = graded.length > 0;
  return [
    h("h1", {}, distinct(runs.map((run) => run.set)).join(", ")),
    h("div", { class: "soft", "data-key": "runs" }, folded(runs, RUNS_SHOWN, "run", (some) => some.map(aboutRun))),
    verdictCard(data, graded),
    isGraded && leaderboard(graded),
    ownScores.map(ownScoreCards),
    notes.length > 0 && card("Notes", "", folded(notes, NOTES_SHOWN, "note", drawNotes)),
    isGraded && [grid("doubts", failuresCard(data), suspectsCard(data)), trendCards(data)],
    isGraded && [reasoningCard(graded), categoriesCard(graded)],
    grid("charts", isGraded && tradeOffCards(graded), toolMixCard(models, data.tools)),
    effortCard(models),
    latencyCards(models),
    grid("grading", auditCard(models), runs.map(juryCard)),
  ];
}
