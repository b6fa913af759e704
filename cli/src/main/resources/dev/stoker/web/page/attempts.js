// The attempts of the time shown. After the first answer, it asks only for what has run since the last.
import { getSlowly } from "./api.js";

const MOST = 10000;
/** An attempt is stored a little after the time that it carries. */
const OVERLAP = 5000;
/** Jobs may have been cleaned away, and another machine's clock may lag. */
const RELOAD_INTERVAL = 120000;

let known = new Map();
let last = null;

const key = (attempt) => `${attempt.task} ${attempt.attempt}`;

/** `knownFrom` is the time before which attempts have been left out, or 0. */
export async function loadAttempts(span) {
  const fresh = last?.span !== span || last.incomplete || last.now - last.loadedAt > RELOAD_INTERVAL;
  const answer = await getSlowly("attempts", { limit: MOST, since: fresh ? `${span}ms` : new Date(last.now - OVERLAP).toISOString() });
  const now = Date.parse(answer.now);
  const told = new Set(answer.attempts.map(key));
  if (!fresh && [...known].some(([name, attempt]) => attempt.state === "running" && !told.has(name))) {
    // It ended while it had no agent, and that was stored only now.
    last = null;
    return loadAttempts(span);
  }
  if (fresh || answer.truncated) known = new Map();
  for (const attempt of answer.attempts) {
    known.set(key(attempt), { ...attempt, from: Date.parse(attempt.started_at), to: attempt.ended_at ? Date.parse(attempt.ended_at) : now });
  }
  const all = [...known.values()].filter((attempt) => attempt.to >= now - span).sort((one, other) => one.to - other.to);
  const list = all.slice(-MOST);
  known = new Map(list.map((attempt) => [key(attempt), attempt]));
  const cut = answer.truncated || list.length < all.length;
  const knownFrom = cut ? (list[0]?.to ?? now) : fresh ? 0 : last.knownFrom;
  last = { span, now, knownFrom, incomplete: answer.incomplete, loadedAt: fresh ? now : last.loadedAt };
  return { ...last, list: list.sort((one, other) => one.from - other.from) };
}
