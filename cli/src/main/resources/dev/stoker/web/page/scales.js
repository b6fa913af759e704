// Axes for measured values. A scale has `at`, which gives a value's share of the axis, and `ticks`.
import { figure } from "./format.js";

const MARGIN = 0.05;
const LOG_RATIO = 4;
const MOST_CATEGORIES = 7;

const sorted = (values) => Float64Array.from(values).sort();

const quantiles = (all, ...shares) => shares.map((share) => all[Math.round(share * (all.length - 1))]);

/** A run that has diverged would squeeze all others into a line, so what lies far from the rest is left off the axis. */
function bulk(values) {
  const all = sorted(values);
  const [low, high] = quantiles(all, 0.05, 0.92);
  const reach = high > low ? 0.6 * (high - low) : Infinity;
  return [all.find((value) => value >= low - reach), all.findLast((value) => value <= high + reach)];
}

function roundSteps(from, to, wanted, least = 0) {
  const rough = Math.max(least, (to - from) / wanted);
  const step = [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(rough))).find((each) => each >= rough);
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, index) => (first + index) * step);
}

function logSteps(from, to, wanted) {
  const decades = roundSteps(Math.floor(from), to, wanted + 2, 1);
  const within = (factors) => decades.flatMap((power) => factors.map((factor) => factor * 10 ** power)).filter((value) => value >= 10 ** from && value <= 10 ** to);
  if (to - from < 0.8) return roundSteps(10 ** from, 10 ** to, wanted);
  return [[1, 1.5, 2, 3, 5, 7], [1, 2, 3, 5], [1, 2, 5], [1, 3]].map(within).find((steps) => steps.length <= wanted + 1 && to - from < wanted) ?? within([1]);
}

/** Whether the values are positive, and many are several times the smallest. */
export function spansWidely(values) {
  const [low, high] = quantiles(sorted(values), 0, 0.9);
  return low > 0 && high > LOG_RATIO * low;
}

/** Whether the values are spread more evenly on a logarithmic axis. */
export function suitsLog(values) {
  const [low, middle, high] = quantiles(sorted(values), 0, 0.5, 0.9);
  return spansWidely(values) && middle < low + (high - low) / 3;
}

/** With `kept`, values far from the rest are left off the axis, unless they are among those. */
export function numberScale(values, { log = false, kept = null, whole = false } = {}) {
  const warp = log ? Math.log10 : (value) => value;
  const warped = (list) => list.map(warp).filter(Number.isFinite);
  const all = warped(values);
  const ends = sorted(kept && all.length ? [...bulk(all), ...warped(kept)] : all);
  const [low, high] = [ends[0] ?? 0, ends.at(-1) ?? 1];
  const margin = MARGIN * (high - low > 1e-9 * Math.abs(high) ? high - low : Math.abs(high) || 1);
  const [from, to] = [low - margin, high + margin];
  return {
    at: (value) => (log && value <= 0 ? -Infinity : (warp(value) - from) / (to - from)),
    ticks: (wanted) => (log ? logSteps(from, to, wanted) : roundSteps(from, to, wanted, whole ? 1 : 0))
      .map((value) => ({ value, label: figure(Number(value.toPrecision(12)), 8) })),
  };
}

/** A parameter's values are texts. Many numbers get an axis of numbers, and anything else a place for each value. */
export function parameterScale(texts) {
  const distinct = [...new Set(texts)];
  const numeric = distinct.every((text) => text.trim() && Number.isFinite(Number(text)));
  if (numeric && distinct.length > MOST_CATEGORIES) {
    const values = texts.map(Number);
    const scale = numberScale(values, { log: suitsLog(values), whole: values.every(Number.isInteger) });
    return { ...scale, at: (text) => scale.at(Number(text)), spread: 0 };
  }
  distinct.sort(numeric ? (one, other) => one - other : new Intl.Collator("en", { numeric: true }).compare);
  const places = new Map(distinct.map((text, place) => [text, place]));
  return {
    at: (text) => (places.get(text) + 0.5) / distinct.length,
    ticks: () => distinct.filter((_, place) => place % Math.ceil(distinct.length / MOST_CATEGORIES) === 0).map((value) => ({ value, label: value })),
    spread: 0.45 / distinct.length,
  };
}
