// Whether the server answers, and what else is wrong.
import { $, el, show } from "./dom.js";

const SILENCES = {
  offline: "`stoker web` does not answer. What you see is out of date.",
  stalled: "`stoker web` has stalled. What you see is out of date.",
};

const problems = new Map();
const listeners = new Set();
let state = null;

/** "live", "stalled", "offline" or "locked". */
export const link = () => state;

export const onLink = (listener) => listeners.add(listener);

export function setLink(next) {
  if (next === state || state === "locked") return;
  state = next;
  document.body.dataset.link = state;
  show($("link"), state);
  $("locked").hidden = state !== "locked";
  showProblems();
  listeners.forEach((listener) => listener());
}

/** Replaces what `source` has reported. */
export function report(source, ...texts) {
  problems.set(source, texts.filter(Boolean));
  showProblems();
}

/** The task panel covers the page, so it repeats them. */
function showProblems() {
  const texts = SILENCES[state] ? [SILENCES[state]] : [...new Set([...problems.values()].flat())];
  const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? el("code", null, part) : part));
  for (const id of ["problems", "task-problems"]) show($(id), texts.map((text) => el("p.problem", null, withCode(text))));
}
