import { toast } from "./dom.js";
import { setServerTime } from "./format.js";
import { link, onLink, report, setLink } from "./link.js";
import { inPageWords } from "./words.js";

const STALLED_AFTER = 5000;
const TIME_LIMIT = 20000;
const SLOW_TIME_LIMIT = 120000;
const LONGEST_REST = 20000;

const watchers = new Set();
const overdue = new Set();

/** A tag for templates, whose values become single steps of a path. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** Lists are repeated, and what is null or false is left out. */
const queryOf = (query) => new URLSearchParams(Object.entries(query ?? {}).flatMap(([name, value]) =>
  [value].flat().filter((each) => each != null && each !== false).map((each) => [name, each])));

async function exchange(method, url, body, limit) {
  const response = await fetch(url, {
    method,
    headers: { Authorization: `Bearer ${sessionStorage.getItem("token") ?? ""}` },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(limit),
  });
  return { response, json: await response.json() };
}

/** A failure has the HTTP `status`, unless the server did not answer. A `slow` request may take long on a sound server. */
export async function call(method, route, { query, body, slow = method !== "GET" } = {}) {
  const limit = slow ? SLOW_TIME_LIMIT : TIME_LIMIT;
  const timer = slow ? null : setTimeout(() => {
    overdue.add(timer);
    setLink("stalled");
  }, STALLED_AFTER);
  const { response, json, failure } = await exchange(method, `api/${route}?${queryOf(query)}`, body, limit).catch((failure) => ({ failure }));
  clearTimeout(timer);
  overdue.delete(timer);
  if (failure?.name === "TimeoutError") {
    throw new Error(`\`stoker web\` did not answer in ${limit / 1000} s${method === "GET" ? "" : ", and may still make the change"}.`);
  }
  if (failure) {
    setLink("offline");
    throw new Error("`stoker web` does not answer.");
  }
  setServerTime(Date.parse(response.headers.get("Stoker-Time")));
  setLink(response.status === 401 ? "locked" : overdue.size ? "stalled" : "live");
  if (!response.ok) throw Object.assign(new Error(inPageWords(json.error)), { status: response.status });
  return json;
}

export const get = (route, query) => call("GET", route, { query });

export const getSlowly = (route, query) => call("GET", route, { query, slow: true });

/** Makes a change, says how it went, and shows its effect at once. */
export async function change(method, route, query, describe) {
  try {
    const answer = await call(method, route, { query });
    toast([describe(answer), ...answer.notes].join("\n"));
  } catch (error) {
    toast(error.message, true);
  }
  refreshAll();
}

export function refreshAll() {
  for (const refresh of watchers) refresh();
}

/**
 * Calls `load` every `interval` milliseconds while the tab is seen, one call at a time. It rests for longer after two
 * slow answers in a row, since one alone may be a stall that is over. Returns a function that brings on the next call.
 */
export function watch(interval, load) {
  let timer;
  let loading = false;
  let wanted = false;
  let lastCost = 0;
  async function refresh() {
    clearTimeout(timer);
    wanted = loading;
    if (loading || document.hidden || link() === "locked") return;
    loading = true;
    const began = performance.now();
    const problem = await load().then(() => null, (error) => error.message);
    const cost = problem ? 0 : performance.now() - began;
    report(load, problem);
    loading = false;
    timer = setTimeout(refresh, wanted ? 0 : Math.max(interval, Math.min(LONGEST_REST, 2 * cost, 2 * lastCost)));
    lastCost = cost;
  }
  watchers.add(refresh);
  timer = setTimeout(refresh);
  return refresh;
}

document.addEventListener("visibilitychange", refreshAll);
onLink(() => link() === "live" && refreshAll());
