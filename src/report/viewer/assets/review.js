// The review page: one answer at a time, with its checks to rule on.

/** @typedef {{pass: boolean, comment: string, by: string}} Ruling */
/**
 * `saved` is on record, `sending` is on its way there, and `isLost` says that the last ruling did not arrive.
 * @typedef {{
 *   item: string, check: string, dealbreaker: boolean, cause?: string, votes?: any[],
 *   saved: Ruling | null, sending?: Ruling, isLost?: boolean, comment?: string
 * }} ReviewCheck
 */
/** @typedef {{question: string, answer: MarkdownNode[], checks: ReviewCheck[]}} ReviewEpisode */
/** @typedef {"sample" | "disputes"} QueueName */

const QUEUES = {
  sample: {
    title: "Random sample",
    about: "Rule on each check by itself. Your labels measure the jury, and change no answer's score.",
  },
  disputes: {
    title: "Disputes",
    about: "The rulings that matter most come first. Yours overrules the jury, and changes the score.",
  },
};
const TOKEN = new URLSearchParams(location.search).get("token");

/** `at` is a position in `entries`, which lists every check of the queue. */
const review = {
  by: "",
  queue: /** @type {QueueName} */ ("sample"),
  entries: /** @type {{episode: ReviewEpisode, position: number, check: ReviewCheck}[]} */ ([]),
  at: 0,
};
/** Rulings are sent one after another, so that the last one made is the last one recorded. */
let sent = Promise.resolve();

/** @type {(selector: string, ...children: Child[]) => void} */
const show = (selector, ...children) =>
  document.querySelector(selector).replaceChildren(...children.flat(Infinity).filter((child) => child));
/** @type {(check: ReviewCheck) => Ruling | null} */
const rulingOn = (check) => check.sending ?? check.saved;

/** @type {(path: string, body?: object) => Promise<any>} */
async function request(path, body) {
  const headers = { Authorization: `Bearer ${TOKEN}`, "Content-Type": "application/json" };
  const options = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
  const response = await fetch(path, options).catch(() => {
    throw new Error("the review has been stopped. Start `tickmark review` again, and open the address that it prints");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @type {(by: string | null, queue?: QueueName) => Promise<void>} */
async function openQueue(by, queue) {
  await sent;
  try {
    const queues = await request(by == null ? "/api/queues" : `/api/queues?${new URLSearchParams({ by })}`);
    show("#problem");
    if (queues.by == null) return askName();
    sessionStorage.setItem(TOKEN, queues.by);
    review.by = queues.by;
    review.queue = queue ?? (queues.sample.length ? "sample" : "disputes");
    review.entries = queues[review.queue].flatMap((episode, position) =>
      episode.checks.map((check) => ({ episode, position, check })),
    );
    review.at = Math.max(0, review.entries.findIndex(({ check }) => !check.saved));
    drawHeader();
    drawEpisode();
  } catch (error) {
    show("#problem", `The review cannot be opened: ${error.message}.`);
  }
}

function askName() {
  review.entries = [];
  for (const part of ["#queues", "#progress", "#reviewer"]) show(part);
  const name = h("input", { "aria-label": "Your name", required: true, autocomplete: "name" });
  const submit = (event) => {
    event.preventDefault();
    openQueue(name.value);
  };
  const form = h("form", { class: "actions", submit }, name, h("button", {}, "Start"));
  const about = "Rulings are saved under it. Give the same one to go on where you left off.";
  show("main", h("div", { class: "name" }, card("Your name", about, form)));
  name.focus();
}

function drawHeader() {
  const tab = ([queue, { title }]) =>
    h("button", { "aria-pressed": String(queue === review.queue), click: () => openQueue(review.by, queue) }, title);
  show("#queues", Object.entries(QUEUES).map(tab));
  show("#reviewer", h("button", { title: "Review under another name", click: askName }, review.by));
}

function drawProgress() {
  const all = review.entries.length;
  const done = review.entries.filter(({ check }) => check.saved).length;
  const ending = done === all ? ". This queue is finished." : "";
  show("#progress", all > 0 && [h("progress", { max: all, value: done }), `${done} of ${all} checks saved${ending}`]);
}

function drawEpisode() {
  if (!review.entries.length) {
    const text =
      review.queue === "sample"
        ? "No sample has been drawn."
        : "No check is disputed, outside the episodes that you have yet to label.";
    show("main", h("p", { class: "empty" }, text));
    return drawProgress();
  }
  const { episode, position } = review.entries[review.at];
  const last = review.entries.at(-1).position;
  const step = (title, by) =>
    h("button", { disabled: position + by < 0 || position + by > last, click: () => turnPage(by) }, title);
  const key = (name, meaning) => [h("kbd", {}, name), ` ${meaning} `];
  const keys = [
    key("P", "pass"),
    key("F", "fail"),
    key("C", "comment"),
    key("J", "next"),
    key("K", "back"),
    key("N", "next open"),
  ];
  const rows = review.entries.map((entry, at) => entry.episode === episode && checkRow(entry.check, at));
  show(
    "main",
    h(
      "div",
      { class: "steps" },
      h("h1", {}, `Answer ${position + 1} of ${last + 1}`),
      step("Previous", -1),
      step("Next", 1),
    ),
    h("p", { class: "soft" }, QUEUES[review.queue].about),
    h(
      "div",
      { class: "columns" },
      h(
        "div",
        {},
        card("Question", "", h("div", { class: "question" }, episode.question)),
        card("Answer", "", renderMarkdown(episode.answer)),
      ),
      h("section", { class: "card", id: "checks" }, h("h2", {}, "Checks"), h("p", { class: "soft keys" }, keys), rows),
    ),
  );
  document.querySelector("main").focus({ preventScroll: true });
  scrollTo(0, 0);
  drawRulings();
}

/** @type {(check: ReviewCheck, at: number) => HTMLElement} */
function checkRow(check, at) {
  // The second half of a double click could land on the next answer.
  const click = (pass) => (event) => event.detail < 2 && rule(at, pass);
  const button = (title, pass) =>
    h("button", { class: pass ? "good" : "bad", "data-pass": String(pass), click: click(pass) }, title);
  const comment = h("input", {
    "aria-label": "Comment",
    placeholder: "Comment",
    value: check.comment ?? check.saved?.comment,
    focus: () => moveTo(at),
    input: () => (check.comment = comment.value),
    change: () => rulingOn(check) && save(check, rulingOn(check).pass),
    keydown: (event) => ["Enter", "Escape"].includes(event.key) && !event.isComposing && comment.blur(),
  });
  const vote = (verdict) =>
    verdict &&
    h(
      "div",
      { class: "vote" },
      pill(verdict.vote, { pass: "good", fail: "bad" }[verdict.vote] ?? "warn"),
      verdict.reason,
    );
  return h(
    "div",
    { class: "review-check", "data-at": at },
    h("p", {}, check.dealbreaker && [pill("dealbreaker", "warn"), " "], check.check),
    check.cause && [h("small", {}, check.cause), check.votes.map(vote)],
    check.saved && check.saved.by !== review.by && h("small", {}, `Ruled by ${check.saved.by}`),
    h("div", { class: "actions" }, button("Pass", true), button("Fail", false), comment),
  );
}

/** Changes only marks, so that what is being read or typed stays as it is. */
function drawRulings() {
  for (const row of document.querySelectorAll(".review-check")) {
    const at = Number(row.dataset.at);
    if (at === review.at) row.setAttribute("aria-current", "true");
    else row.removeAttribute("aria-current");
    const pass = String(rulingOn(review.entries[at].check)?.pass);
    for (const button of row.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", String(button.dataset.pass === pass));
    }
  }
  drawProgress();
}

/** @type {(at: number) => void} */
function moveTo(at) {
  if (!review.entries[at]) return;
  const isSameEpisode = review.entries[at].episode === review.entries[review.at].episode;
  review.at = at;
  if (!isSameEpisode) return drawEpisode();
  drawRulings();
  document.querySelector(".review-check[aria-current]").scrollIntoView({ block: "nearest" });
}

/** @type {(by: number) => void} */
function turnPage(by) {
  const wanted = review.entries[review.at].position + by;
  moveTo(review.entries.findIndex(({ position }) => position === wanted));
}

/** The first check without a ruling in this answer, or else after it, or else anywhere. */
function moveToOpen() {
  const { position } = review.entries[review.at];
  const open = [...review.entries.keys()].filter((at) => !rulingOn(review.entries[at].check));
  const inAnswer = open.filter((at) => review.entries[at].position === position);
  const next = (among) => among.find((at) => at > review.at) ?? among[0];
  moveTo(next(inAnswer) ?? next(open) ?? review.at);
}

/** @type {(at: number, pass: boolean) => void} */
function rule(at, pass) {
  const { check } = review.entries[at];
  const isCorrection = rulingOn(check) != null;
  review.at = at;
  save(check, pass);
  if (isCorrection) drawRulings();
  else moveToOpen();
}

/** @type {(check: ReviewCheck, pass: boolean) => void} */
function save(check, pass) {
  const ruling = { pass, comment: check.comment ?? check.saved?.comment ?? "", by: review.by };
  const body = { ...ruling, queue: review.queue, item: check.item };
  check.sending = ruling;
  sent = sent.then(async () => {
    try {
      await request("/api/rulings", body);
      check.saved = ruling;
      check.isLost = false;
      if (!review.entries.some((entry) => entry.check.isLost)) show("#problem");
    } catch (error) {
      check.isLost = true;
      show("#problem", `Not saved: ${error.message}.`);
    }
    if (check.sending === ruling) check.sending = undefined;
    drawRulings();
  });
}

const KEYS = {
  p: () => rule(review.at, true),
  f: () => rule(review.at, false),
  c: () => document.querySelector(".review-check[aria-current] input").focus(),
  j: () => moveTo(review.at + 1),
  k: () => moveTo(review.at - 1),
  n: moveToOpen,
};

addEventListener("keydown", (event) => {
  const action = KEYS[event.key?.toLowerCase()];
  const isForBrowser = event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input");
  // A key that is held down must not rule on checks that nobody has read.
  if (!action || isForBrowser || event.repeat || !review.entries.length) return;
  event.preventDefault();
  action();
});
addEventListener(
  "beforeunload",
  (event) => review.entries.some(({ check }) => check.sending) && event.preventDefault(),
);
openQueue(sessionStorage.getItem(TOKEN));
