// Light or dark, as the system has it until the reader chooses.

const THEME_KEY = "tickmark-theme";

/** @type {() => void} */
function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
  localStorage.setItem(THEME_KEY, style.colorScheme);
}

document.getElementById("theme").addEventListener("click", switchTheme);
try {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME_KEY) ?? "";
} catch {
  // A browser may refuse storage, as it does to a file that is previewed in a mail program.
}
