import { $, el, show, toast } from "./dom.js";

const problems = new Map();
const watchers = new Set();

/** Session storage belongs to one tab and one port. The token leaves the address bar, where it would be shared. */
function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given) {
    sessionStorage.setItem("token", given.replace(/[^\w-]/g, ""));
    history.replaceState(null, "", location.pathname);
  }
  return given;
}

takeToken();
addEventListener("hashchange", () => takeToken() && location.reload());

/** A tag for templates, whose values become single steps of a path. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** A failure has the HTTP `status`, unless the server did not answer. */
export async function call(method, route, query, body) {
  const response = await fetch(`api/${route}${query ? `?${new URLSearchParams(query)}` : ""}`, {
    method,
    headers: { Authorization: `Bearer ${sessionStorage.getItem("token") ?? ""}` },
    body: body && JSON.stringify(body),
  }).catch(() => null);
  showLink(response?.status === 401 ? "locked" : response ? "live" : "offline");
  if (!response) throw new Error("`stoker web` does not answer");
  const json = await response.json();
  if (!response.ok) throw Object.assign(new Error(json.error), { status: response.status });
  return json;
}

export const get = (route, query) => call("GET", route, query);

/** Makes a change, says how it went, and shows its effect at once. */
export async function change(method, route, query, describe) {
  try {
    const answer = await call(method, route, query);
    toast([describe(answer), ...answer.notes].join("\n"));
  } catch (error) {
    toast(error.message, true);
  }
  refreshAll();
}

function showLink(state) {
  document.body.dataset.link = state;
  show($("link"), state);
  $("locked").hidden = state !== "locked";
}

export function refreshAll() {
  for (const refresh of watchers) refresh();
}

/**
 * Calls `load` every `interval` milliseconds while the tab is seen, one call at a time, and more rarely if it is slow.
 * Returns a function that brings on the next call.
 */
export function watch(interval, load) {
  let timer;
  let loading = false;
  let wanted = false;
  async function refresh() {
    clearTimeout(timer);
    wanted = loading;
    if (loading || document.hidden || document.body.dataset.link === "locked") return;
    loading = true;
    const began = performance.now();
    try {
      await load();
      problems.delete(load);
    } catch (error) {
      problems.set(load, error.message);
    }
    show($("problems"), [...new Set(problems.values())].map((text) => el("p.problem", null, text)));
    loading = false;
    timer = setTimeout(refresh, wanted ? 0 : Math.max(interval, 2 * (performance.now() - began)));
  }
  watchers.add(refresh);
  timer = setTimeout(refresh);
  return refresh;
}

document.addEventListener("visibilitychange", refreshAll);
