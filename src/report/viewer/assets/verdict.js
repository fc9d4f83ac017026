// Whether the lead is real, as `tickmark compare` finds.

/** @type {(difference: number) => string} */
const signedPoints = (difference) => `${difference < 0 ? "−" : "+"}${Math.abs(difference * 100).toFixed(1)}`;
/** @type {(pair: any) => boolean} */
const hasWinner = (pair) => ["a_better", "b_better"].includes(pair.verdict);

/**
 * `model` minus `rival`, whichever of them the pair has first.
 * @type {(pairs: any[], model: Model, rival: Model) => any}
 */
function pairOf(pairs, model, rival) {
  const pair = pairs.find(({ a, b }) => [a, b].includes(model.label) && [a, b].includes(rival.label));
  if (!pair) return null;
  if (pair.a === model.label || pair.difference == null) return { ...pair, model, rival };
  const ci95 = pair.ci95.map((end) => (end == null ? null : -end)).reverse();
  return { ...pair, model, rival, difference: -pair.difference, ci95 };
}

/** @type {(pair: any) => string} */
const pairInterval = ({ ci95 }) => (ci95[0] == null ? "–" : ci95.map(signedPoints).join(" to "));

/** @type {(pair: any) => string} */
function verdictHeadline({ verdict, a, b, model, rival }) {
  const both = `${model.label} and ${rival.label}`;
  return {
    a_better: `${a} is better than ${b}.`,
    b_better: `${b} is better than ${a}.`,
    not_shown: `No difference is shown between ${both}.`,
    too_few_questions: `There are too few questions to tell ${both} apart.`,
    different_rubrics: `${both} were graded by different rubrics.`,
  }[verdict];
}

/** @type {(pair: any) => string} */
function verdictEvidence(pair) {
  const sentences = [];
  if (pair.difference != null && pair.verdict !== "different_rubrics") {
    const gap = Math.abs(pair.difference * 100).toFixed(1);
    const lead = gap === "0.0" ? "level" : `${gap} points ${pair.difference < 0 ? "behind" : "ahead"}`;
    const interval = pair.ci95[0] == null ? "" : ` (95% interval ${pairInterval(pair)})`;
    // Where they are too few, the conclusion counts the questions.
    const basis = pair.verdict === "too_few_questions" ? "So far" : `On ${counted(pair.questions, "question")}`;
    sentences.push(`${basis}, ${pair.model.label} is ${lead}${interval}.`);
  }
  if (pair.corrected) {
    const { mean, ci95 } = pair.corrected;
    const points = `${signedPoints(mean)} points (${pairInterval({ ci95: ci95 ?? [] })})`;
    sentences.push(`Corrected by people's review, ${pair.a} minus ${pair.b} is ${points}.`);
  }
  if (!hasWinner(pair)) sentences.push(pair.conclusion.replace("No difference is shown. ", ""));
  if (pair.more_questions) sentences.push(`About ${counted(pair.more_questions, "more question")} would settle it.`);
  if (!pair.model.complete || !pair.rival.complete) sentences.push("The result is incomplete, and may change.");
  return sentences.join(" ");
}

/**
 * Links to the questions on which the two differ most, each with their best and worst trials side by side.
 * @type {(pair: any) => Child}
 */
function largestDifferences({ a, model, rival, largest_differences }) {
  const link = (difference) => {
    const sign = Math.sign(difference.a - difference.b) * (a === model.label ? 1 : -1);
    const asked = (a === model.label ? model : rival).episodes.find((it) => it.question === difference.question);
    const trial = (owner, order) =>
      owner.episodes
        .filter((it) => isSameQuestion(it, asked) && it.partial_credit != null)
        .sort((x, y) => order * (y.partial_credit - x.partial_credit))[0];
    const episodes = [trial(model, sign), trial(rival, -sign)].filter(Boolean);
    const gap = signedPoints(sign * Math.abs(difference.a - difference.b));
    return h("a", { class: "chip", href: episodeLink(...episodes), title: asked.text }, `${asked.question} ${gap}`);
  };
  const links = largest_differences.map(link);
  return links.length > 0 && h("div", { class: "chips" }, h("small", {}, "They differ most on"), links);
}

/**
 * The leader against the runner-up, and folded away, against every other model.
 * @type {(data: Data, ranked: Model[]) => Child}
 */
function verdictCard(data, [leader, ...rivals]) {
  const pairs = rivals.map((rival) => pairOf(data.pairs, leader, rival)).filter(Boolean);
  if (!pairs.length) return null;
  const row = (pair) => [
    modelLink(pair.rival),
    pair.difference == null ? "–" : signedPoints(pair.difference),
    pairInterval(pair),
    pair.questions,
    hasWinner(pair) ? pair.conclusion : spaced(pair.verdict),
  ];
  const header = ["Against", "Lead (points)", "95% interval", "Questions", "Verdict, allowing for all pairs"];
  const beaten = pairs.filter((pair) => hasWinner(pair) && pair.difference > 0).length;
  const summary = h("summary", {}, `${leader.label} is shown to beat ${beaten} of the ${pairs.length} others`);
  return h(
    "section",
    { class: `card verdict ${hasWinner(pairs[0]) ? "decided" : ""}`, "data-key": "verdict" },
    h("h2", {}, verdictHeadline(pairs[0])),
    h("p", {}, withCode(verdictEvidence(pairs[0]))),
    largestDifferences(pairs[0]),
    pairs.length > 1 && h("details", { class: "more" }, summary, table(header, pairs.map(row), { 4: "left whole" })),
  );
}
