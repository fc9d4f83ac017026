
const FOLLOW_EVERY_MS = 2000;
const main = document.querySelector("main");
const isServed = !document.getElementById("overview");
let overview;
let latestRender = 0;

/**
 * From the server, or from this file.
 * @type {(name: string) => Promise<any>}
 */
async function load(name) {
  if (!isServed) return JSON.parse(document.getElementById(name)?.textContent ?? "null") ?? Promise.reject(new Error("There is no such episode."));
  const response = await fetch(`api/${name.replaceAll("-", "/")}`);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @type {(isRefresh: boolean) => Promise<void>} */
async function render(isRefresh) {
  const mine = ++latestRender;
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const [view, ...rest] = path.split("/");
  const keys = rest.filter((key) => /^\d+-\d+$/.test(key)).slice(0, 2);
  let page;
  try {
    overview ??= await load("overview");
    if (view === "episode" && keys.length) page = episodePage(overview, keys, await Promise.all(keys.map((key) => load(`episode-${key}`))));
    else page = view === "episodes" ? episodesPage(overview, new URLSearchParams(query)) : overviewPage(overview);
  } catch (error) {
    page = h("div", { class: "note", role: "alert" }, error.message);
  }
  if (mine !== latestRender) return;
  // A refresh keeps what the reader has opened, and where they are.
  const stops = () => [...main.querySelectorAll("a, button, summary, input, select")];
  const [opened, focused] = [[...main.querySelectorAll("details")].map((it) => it.open), stops().indexOf(document.activeElement)];
  main.replaceChildren(h("div", {}, page));
  document.querySelectorAll("nav a").forEach((link, index) => (link.ariaCurrent = index === Number(view.startsWith("episode")) ? "page" : null));
  if (isRefresh) {
    main.querySelectorAll("details").forEach((it, index) => (it.open = opened[index] ?? it.open));
    stops()[focused]?.focus({ preventScroll: true });
  } else {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}

/** @type {() => Promise<void>} */
async function follow() {
  const episodes = overview?.report.models.flatMap((model) => model.episodes) ?? [];
  const done = episodes.filter((episode) => episode.complete).length;
  document.getElementById("live").textContent = done < episodes.length ? `Incomplete: ${done} of ${episodes.length} episodes done` : "";
  if (!isServed) return;
  await new Promise((resolve) => setTimeout(resolve, FOLLOW_EVERY_MS * (done < episodes.length ? 1 : 10)));
  const isBusy = document.hidden || document.activeElement.matches("input, select");
  const latest = isBusy ? overview : await load("overview").catch(() => overview);
  if (JSON.stringify(latest) !== JSON.stringify(overview)) {
    overview = latest;
    await render(true);
  }
  follow();
}

document.getElementById("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
addEventListener("hashchange", () => render(false));
render(false).then(follow);
