export const UNKNOWN = "–";
export const GIB = 2 ** 30;

export const number = (value) => value.toLocaleString("en");

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** A measured value, rounded to so many digits. A whole number is exact. */
export function figure(value, digits = 4) {
  if (Number.isSafeInteger(value)) return String(value);
  const rounded = Number(value.toPrecision(digits));
  return Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e6 ? rounded.toExponential().replace("+", "") : String(rounded);
}

export const percent = (value) => (value == null ? UNKNOWN : `${Math.round(value)}%`);

export function size(bytes) {
  if (bytes == null) return UNKNOWN;
  return bytes > 0 && bytes < GIB ? `${Math.ceil(bytes / 2 ** 20)}M` : `${+(bytes / GIB).toFixed(1)}G`;
}

export function duration(millis) {
  if (millis == null) return UNKNOWN;
  const seconds = Math.max(0, millis) / 1000;
  if (seconds < 1) return `${Math.round(seconds * 1000)}ms`;
  if (seconds < 60) return `${seconds < 10 ? +seconds.toFixed(1) : Math.floor(seconds)}s`;
  const [major, majorUnit, minor, minorUnit] =
    seconds < 3600 ? [60, "m", 1, "s"] : seconds < 86400 ? [3600, "h", 60, "m"] : [86400, "d", 3600, "h"];
  const rest = Math.floor((seconds % major) / minor);
  return `${Math.floor(seconds / major)}${majorUnit}${rest ? ` ${rest}${minorUnit}` : ""}`;
}

let serverLead = Date.now() - performance.now();

export function setServerTime(time) {
  if (time) serverLead = time - performance.now();
}

/** By the server's clock, since the browser's may be another machine's. */
export const now = () => performance.now() + serverLead;

export const clock = (time, withSeconds) => new Date(time).toTimeString().slice(0, withSeconds ? 8 : 5);

export const day = (time) => new Date(time).toLocaleDateString("en", { month: "short", day: "numeric" });

export const moment = (time) => (day(time) === day(now()) ? clock(time) : `${day(time)} ${clock(time)}`);

const STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400, 172800];

/** Round local times for an axis of `width` pixels. */
export function ticks(from, to, width) {
  const step = 1000 * (STEPS.find((seconds) => (seconds * 1000 * width) / (to - from) >= 76) ?? 604800);
  const zone = new Date(to).getTimezoneOffset() * 60000;
  const found = [];
  for (let time = Math.ceil((from - zone) / step) * step + zone; time <= to; time += step) {
    const midnight = step >= 86400000 || clock(time, true) === "00:00:00";
    found.push({ time, label: midnight ? day(time + 3600000) : clock(time, step < 60000) });
  }
  return found;
}

export const taskIndex = (id) => Number(id.match(/\d+$/)[0]);

export const jobName = (job) => job.name ?? job.title;

export const total = (counts, states = Object.keys(counts)) => states.reduce((sum, state) => sum + (counts[state] ?? 0), 0);

export const spelt = (state) => state.replace("_", " ");

export const DONE = ["succeeded", "pruned"];
export const FAILURES = ["failed", "timed_out", "lost"];
export const UNSETTLED = ["queued", "held", "running"];
export const RETRIABLE = [...FAILURES, "cancelled", "skipped"];

export const PALETTE = 8;

/** The name of the style's colour for a job. */
export function jobColour(id) {
  const seed = typeof id === "number" ? id - 1 : [...id].reduce((sum, letter) => sum + letter.codePointAt(0), 0);
  return `series-${seed % PALETTE}`;
}
