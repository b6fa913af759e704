import { $, badge, colour, el, show } from "./dom.js";
import { clock, count, duration, FAILURES, jobColour, jobName, moment, percent, ticks } from "./format.js";
import { lanesOf } from "./lanes.js";
import { openTask } from "./task.js";

const AXIS = 22;
const GAP = 5;
const JOBS_IN_KEY = 6;
const LEAST_DRAG = 8;
const SHADES = { reserved: ["reserved", "your reservation"], other: ["other", "someone else"], faulty: ["bad", "faulty"], task: ["unlisted", "not drawn"] };

const canvas = $("timeline");
const pen = canvas.getContext("2d");
let drawn = null;
let drag = null;
let zoom = () => {};

export const onZoom = (listener) => (zoom = listener);

function fit(text, width) {
  if (pen.measureText(text).width <= width) return text;
  let kept = text.slice(0, 120);
  while (kept && pen.measureText(`${kept}…`).width > width) kept = kept.slice(0, -1);
  return `${kept}…`;
}

function box(style, x, y, width, height, radius) {
  pen.fillStyle = style;
  pen.beginPath();
  pen.roundRect(x, y, width, height, width > 2 * radius ? radius : 0);
  pen.fill();
}

const hatchings = new Map();

function hatching(style) {
  if (hatchings.has(style)) return hatchings.get(style);
  const source = el("canvas", { width: 6, height: 6 });
  const tile = source.getContext("2d");
  tile.strokeStyle = style;
  tile.lineWidth = 1.3;
  tile.stroke(new Path2D("M-1 7L7-1M-1 1L1-1M5 7L7 5"));
  return hatchings.set(style, pen.createPattern(source, "repeat")).get(style);
}

/** Shades the time in which the GPU was taken by something that has no bar. */
function drawShades({ history, attempts }, lane, y, used) {
  const { x, height, paint } = drawn;
  const uses = lane.history?.use.map((use, index) => (use === "other" && lane.history.faulty[index] ? "faulty" : use)) ?? [];
  for (let first = 0, end = 1; first < uses.length; first = end++) {
    while (end < uses.length && uses[end] === uses[first]) end++;
    const limit = uses[first] === "task" ? attempts.knownFrom : attempts.now;
    const [left, right] = [first, end].map((index) => x(Math.min(limit, history.start + index * history.step)));
    if (SHADES[uses[first]] && right > left) {
      box(hatching(paint(SHADES[uses[first]][0])), left, y, right - left, height, 3);
      used.add(uses[first]);
    }
  }
}

function drawBar(bar, y, names) {
  const { x, height, paint } = drawn;
  const { attempt } = bar;
  const seam = height / bar.levels > 4 ? 1 : 0;
  const tall = (height + seam) / bar.levels - seam;
  const top = y + bar.level * (tall + seam);
  const left = x(attempt.from);
  const span = x(attempt.to) - left;
  const failed = FAILURES.includes(attempt.state);
  const wide = Math.max(failed ? 2 : 1, span > 4 ? span - 1.5 : span);
  if (wide > 4) box(paint("card"), left, top, wide, tall, Math.min(3, tall / 3));
  pen.globalAlpha = attempt.state === "running" || failed ? 1 : attempt.state === "succeeded" ? 0.8 : 0.32;
  box(paint(failed ? "bad" : jobColour(attempt.job)), left, top, wide, tall, Math.min(3, tall / 3));
  pen.globalAlpha = 1;
  if (attempt.lag) box(paint("straggler"), left, top + tall - Math.min(4, tall / 2), wide, Math.min(4, tall / 2), 1.5);
  if (tall >= 15 && wide > 30) {
    const named = `${attempt.task}  ${names.get(attempt.job) ?? ""}`;
    const text = [named, attempt.task].find((each) => pen.measureText(each).width < wide - 12);
    pen.fillStyle = paint(["cancelled", "interrupted", "pruned"].includes(attempt.state) ? "text" : "on-bar");
    if (text) pen.fillText(text, left + 6, top + tall / 2 + (attempt.lag ? -1 : 0.5));
  }
  drawn.boxes.push({ attempt, left, right: left + wide, top, bottom: top + tall });
}

export function drawTimeline(state, view) {
  const lanes = lanesOf(state, view);
  const width = canvas.parentElement.clientWidth;
  const height = lanes.length > 24 ? 10 : lanes.length > 12 ? 16 : 23;
  const bottom = Math.max(1, lanes.length) * (height + GAP);
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round((bottom + AXIS) * devicePixelRatio);
  canvas.style.height = `${bottom + AXIS}px`;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${getComputedStyle(canvas).fontFamily}`;
  pen.textBaseline = "middle";
  const left = Math.min(width / 4, Math.max(0, ...lanes.map((lane) => pen.measureText(lane.label).width))) + 10;
  const right = width - 38;
  const x = (time) => left + (right - left) * Math.min(1, Math.max(0, (time - view.from) / (view.to - view.from)));
  const colours = {};
  const paint = (name) => (colours[name] ??= colour(name));
  const names = new Map(state.jobs.map((job) => [job.id, jobName(job)]));
  drawn = { state, view, left, right, bottom, height, x, paint, names, boxes: [] };

  lanes.forEach((lane, row) => box(paint("track"), left, row * (height + GAP), right - left, height, 3));
  pen.textAlign = "center";
  for (const { time, label } of lanes.length ? ticks(view.from, view.to, right - left) : []) {
    box(paint("line"), Math.round(x(time)), 0, 1, bottom, 0);
    pen.fillStyle = paint("quiet");
    // The corner belongs to the word "held".
    if (x(time) + pen.measureText(label).width / 2 < right + 4) pen.fillText(label, x(time), bottom + AXIS / 2);
  }
  const shades = new Set();
  const partial = state.attempts.knownFrom > view.from || state.attempts.incomplete;
  pen.textAlign = "right";
  if (lanes.length && !partial) pen.fillText("held", width, bottom + AXIS / 2);
  lanes.forEach((lane, row) => {
    const y = row * (height + GAP);
    pen.fillStyle = paint("quiet");
    pen.textAlign = "right";
    if (!partial) pen.fillText(percent((100 * lane.held) / (view.to - view.from)), width, y + height / 2);
    pen.fillStyle = paint(lane.faulty ? "bad" : "text");
    pen.textAlign = "left";
    pen.fillText(fit(lane.label, left - 9), 0, y + height / 2);
    drawShades(state, lane, y, shades);
    for (const bar of lane.bars) {
      if (bar.attempt.to >= view.from && bar.attempt.from <= view.to) drawBar(bar, y, names);
    }
    if (!lane.history && state.attempts.knownFrom > view.from) {
      box(hatching(paint("unlisted")), left, y, x(state.attempts.knownFrom) - left, height, 3);
      shades.add("task");
    }
  });
  if (drag?.to != null) box(paint("selection"), Math.min(drag.from, drag.to), 0, Math.abs(drag.to - drag.from), bottom, 0);
  showKey(shades, lanes.length);
}

function showKey(shades, rows) {
  const { state, view, names, boxes } = drawn;
  const attempts = [...new Set(boxes.map((each) => each.attempt))];
  const jobs = [...new Set(attempts.map((attempt) => attempt.job))];
  const pruned = attempts.findLast((attempt) => attempt.state === "pruned");
  const entry = (swatch, name, label) => el("span.clip", null, el(swatch, { style: `--colour: var(--${name})` }), label);
  show($("timeline-key"),
    !rows && "Nothing has run in this time, and no GPU is listed.",
    jobs.slice(-JOBS_IN_KEY).map((id) => entry("i", jobColour(id), names.get(id) ?? `job ${id}`)),
    jobs.length > JOBS_IN_KEY && el("span", null, `and ${jobs.length - JOBS_IN_KEY} more`),
    attempts.some((attempt) => FAILURES.includes(attempt.state)) && entry("i", "bad", "failed"),
    pruned && entry("i.faded", jobColour(pruned.job), "pruned"),
    attempts.some((attempt) => attempt.lag) && entry("i.underline", "straggler", "straggler"),
    [...shades].map((use) => entry("i.hatched", ...SHADES[use])),
    rows > 0 && el("span.end.hint", null, state.zoom ? "Pick a range to follow the present again" : "Drag to zoom. Click a bar for its log."));
  const cut = state.attempts.knownFrom > view.from ? `, since ${moment(state.attempts.knownFrom)}` : "";
  show($("timeline-note"), count(attempts.length, "attempt"), cut, state.attempts.incomplete && ", and reading more");
}

/** The bar under the pointer, or one that is too thin to hit. */
function attemptAt({ offsetX, offsetY }) {
  const near = (slack) => drawn?.boxes.findLast((each) =>
    offsetY >= each.top && offsetY <= each.bottom && offsetX >= each.left - slack && offsetX <= each.right + slack);
  return (near(0) ?? near(4))?.attempt;
}

function showTip(attempt, event) {
  const tip = $("tip");
  tip.hidden = !attempt;
  canvas.style.cursor = attempt ? "pointer" : "";
  if (!attempt) return;
  show(tip,
    el("div", null, el("strong", null, attempt.task), attempt.attempt > 1 && ` attempt ${attempt.attempt}`, " ", badge(attempt.state)),
    el("div.clip", null, drawn.names.get(attempt.job)),
    el("div.quiet", null, `${duration(attempt.to - attempt.from)} from ${clock(attempt.from, true)}`),
    attempt.lag > 0 && el("div.quiet", null, `${attempt.lag.toFixed(1)} times the job's median`));
  tip.style.left = `${Math.max(0, Math.min(event.offsetX + 12, canvas.clientWidth - tip.offsetWidth))}px`;
  tip.style.top = `${event.offsetY + 16}px`;
}

const withinPlot = (event) => Math.min(drawn.right, Math.max(drawn.left, event.offsetX));

function endDrag() {
  drag = null;
  if (drawn) drawTimeline(drawn.state, drawn.view);
}

canvas.onpointerdown = (event) => {
  drag = drawn && event.button === 0 ? { from: withinPlot(event), to: null } : null;
  canvas.setPointerCapture(event.pointerId);
};

canvas.onpointermove = (event) => {
  if (drag && (drag.to != null || Math.abs(withinPlot(event) - drag.from) > LEAST_DRAG)) {
    drag.to = withinPlot(event);
    drawTimeline(drawn.state, drawn.view);
  }
  showTip(drag ? null : attemptAt(event), event);
};

canvas.onpointerup = () => {
  if (drag?.to == null) return;
  const { view, left, right } = drawn;
  const time = (x) => view.from + ((x - left) / (right - left)) * (view.to - view.from);
  const from = time(Math.min(drag.from, drag.to));
  zoom({ from, to: Math.max(from + 1000, time(Math.max(drag.from, drag.to))) });
};

canvas.onclick = (event) => {
  const attempt = drag?.to == null && attemptAt(event);
  endDrag();
  showTip(null);
  if (attempt) openTask(attempt.task, attempt.state === "running" ? null : attempt.attempt);
};

canvas.onpointercancel = endDrag;
canvas.onpointerleave = () => showTip(null);
