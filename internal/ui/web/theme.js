// The theme follows the system until the reader chooses one. The choice is a cookie, since the browser's
// storage belongs to one port, and each run of `agentsync ui` may have another.

const root = document.documentElement;
const year = 365 * 24 * 60 * 60;

/** @param {string} theme */
function choose(theme) {
  root.dataset.theme = theme;
  document.cookie = `agentsync-theme=${theme}; max-age=${year}; samesite=strict`;
}

const chosen = /\bagentsync-theme=(light|dark)\b/.exec(document.cookie);
if (chosen) choose(chosen[1]); // which also renews it

export function toggleTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  choose(dark ? "light" : "dark");
}
