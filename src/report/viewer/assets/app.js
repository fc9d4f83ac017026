// Shows the view that the address names, and keeps it up to date.

const REFRESH_MS = 2_000;
const REFRESH_FINISHED_MS = 10_000;
const main = document.querySelector("main");

const state = {
  /** @type {Data | null} */
  data: null,
  /** The overview as it was sent, to tell whether it has changed. */
  overviewText: "",
  /** The overview that the failures were asked for after. */
  failuresAsOf: "",
  /** @type {Connection} */
  connection: { error: null, heardAt: new Date() },
  /** The address and the count of the latest render, since a slow one must not replace a later one. */
  shownLink: null,
  renders: 0,
};

/** @type {(data: Data) => Promise<Child>} */
async function currentPage(data) {
  const renamed = linkByName(data, currentRoute());
  if (renamed) history.replaceState(null, "", renamed);
  const { view, query } = currentRoute();
  if (view === "episodes") return episodesPage(data, query, changeInPlace);
  if (view !== "episode") return overviewPage(data);
  const episodes = linkedEpisodes(data, query);
  return episodePage(data, episodes, await Promise.all(episodes.map(loadDetail)));
}

/** @type {() => Promise<void>} */
async function render() {
  if (!state.data) return;
  const mine = ++state.renders;
  const page = await currentPage(state.data).catch((error) => error);
  if (mine !== state.renders) return;
  const isRefresh = state.shownLink === location.hash;
  // What is being read outlasts a server that has stopped.
  if (isRefresh && page instanceof Error) return;
  const body = h("div", {}, page instanceof Error ? h("div", { class: "note", role: "alert" }, page.message) : page);
  state.shownLink = location.hash;
  if (isRefresh) return patchChildren(main.firstChild, body);
  main.replaceChildren(body);
  const current = Number(currentRoute().view.startsWith("episode"));
  document.querySelectorAll("header nav a").forEach((link, at) => (link.ariaCurrent = at === current ? "page" : null));
  main.focus({ preventScroll: true });
  scrollTo(0, history.state?.scroll ?? 0);
}

/**
 * Changes the address without leaving the view.
 * @type {(link: string) => void}
 */
function changeInPlace(link) {
  history.replaceState(null, "", link);
  state.shownLink = location.hash;
  render();
}

/** @type {() => Promise<void>} */
async function refreshOverview() {
  try {
    const text = await loadText("overview", AbortSignal.timeout(OVERVIEW_TIMEOUT_MS));
    const hasChanged = text !== state.overviewText || state.connection.error;
    state.connection = { error: null, heardAt: new Date() };
    state.overviewText = text;
    if (hasChanged) {
      state.data = joined(JSON.parse(text), state.data?.failures);
      await render();
    }
  } catch (error) {
    state.connection.error = error;
  }
  showStatus(state.data, state.connection);
}

/** @type {() => Promise<void>} */
async function followOverview() {
  if (!document.hidden) await refreshOverview();
  const isSettled = state.data?.report.complete && !state.connection.error;
  setTimeout(followOverview, isSettled ? REFRESH_FINISHED_MS : REFRESH_MS);
}

/**
 * To find the failures the server reads whole episodes, so each request is followed by a rest in proportion.
 * @type {() => Promise<void>}
 */
async function followFailures() {
  const started = performance.now();
  if (state.failuresAsOf !== state.overviewText && !state.connection.error) {
    const asOf = state.overviewText;
    try {
      const failures = JSON.parse(await loadText("failures"));
      state.data.failures = failures;
      state.failuresAsOf = asOf;
    } catch (error) {
      state.data.failures ??= { error: error.message };
    }
    await render();
  }
  if (IS_SERVED) setTimeout(followFailures, Math.max(REFRESH_MS, 4 * (performance.now() - started)));
}

addEventListener("hashchange", () => {
  document.querySelector("dialog").close();
  render();
});
// Back returns to the place that a link was followed from.
addEventListener("click", (event) => event.target.closest("a") && history.replaceState({ scroll: scrollY }, ""));
history.scrollRestoration = "manual";
let shownWidth = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== shownWidth) render();
  shownWidth = innerWidth;
});
refreshOverview().then(() => {
  followFailures();
  if (IS_SERVED) setTimeout(followOverview, REFRESH_MS);
});
