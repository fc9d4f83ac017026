// An episode's checks, with the judges' votes and the cause of each failure.

/** Kinds of check that a rule decides, with no judge. */
const RULED_KINDS = ["matches", "used_tool", "cites"];

/** @type {(verdict: any, judge: string) => HTMLElement} */
function voteLine(verdict, judge) {
  const tone = passTone({ pass: true, fail: false }[verdict?.vote], "warn");
  return h(
    "div",
    { class: "vote" },
    pill(verdict?.declined ? "declined" : (verdict?.vote ?? "none"), tone),
    h("div", {}, h("small", {}, `${judge}: `), verdict?.reason ?? "Has not voted."),
  );
}

/** @type {(loss: Loss) => HTMLElement} */
const lossNote = ({ cause, meaning, evidence }) => note(h("b", {}, `${spaced(cause)}: `), `${meaning} ${evidence}`);

/** @type {(detail: Detail, losses: Loss[], suffix: string) => Child} */
function rubricCard({ checks, judges, failed_checks }, losses, suffix) {
  const check = ({ criteria, kind, passed, dealbreaker, severity, votes, overrule }) => {
    const cause = failed_checks?.find((failed) => failed.criteria === criteria)?.cause;
    const loss = losses.find((it) => it.check === criteria && it.cause !== "unexplained");
    const isRuled = RULED_KINDS.includes(kind);
    const tally = [
      isRuled ? spaced(kind) : `${votes.filter((it) => it?.vote === "pass").length} of ${votes.length} pass`,
      severity < 0 ? `a fault to avoid, penalty ${-severity}` : `severity ${severity}`,
      dealbreaker && "dealbreaker",
    ];
    const ruling = pill(passed == null ? "ungraded" : passed ? "pass" : "fail", passTone(passed, "warn"));
    return h(
      "details",
      { class: "check", open: passed !== true },
      h("summary", {}, ruling, h("span", {}, `${criteria} `, h("small", {}, tally.filter(Boolean).join(" · ")))),
      loss ? lossNote(loss) : CAUSES[cause] && note(`${CAUSES[cause]}.`),
      overrule && note(`Overruled by ${overrule.by}: ${overrule.reason}`),
      isRuled ? voteLine(votes[0], kind) : votes.map((verdict, seat) => voteLine(verdict, judges[seat])),
    );
  };
  const passes = checks.filter((it) => it.passed).length;
  const hint = `${passes} of ${counted(checks.length, "check")} passed. Select one for the judges' reasons.`;
  return checks.length > 0 && card(`Rubric${suffix}`, hint, checks.map(check));
}
