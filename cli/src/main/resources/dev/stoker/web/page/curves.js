// The open job's curves, its best tasks, and the metric against each parameter.
import { field, go, onAddress } from "./address.js";
import { getSlowly, path, watch } from "./api.js";
import { $, badge, button, choice, el, show, toast } from "./dom.js";
import { count, FAILURES, figure, number, spelt, taskIndex, UNKNOWN, UNSETTLED } from "./format.js";
import { onJobs } from "./jobs.js";
import { curvePlot, dotPlot } from "./plots.js";
import { numberScale, parameterScale, spansWidely, suitsLog } from "./scales.js";
import { openTask } from "./task.js";

const MOST_PARAMETERS = 12;
const MOST_BUTTONS = 6;
const LEAST_PANEL_WIDTH = 250;
const MOST_PANEL_WIDTH = 600;
const PANEL_GAP = 16;
const PANEL_HEIGHT = 210;
const NOT_FINITE = { nan: NaN, inf: Infinity, "-inf": -Infinity };
/** From the bottom of the picture to its top. */
const LAYERS = ["pruned", "cancelled", "queued", "succeeded", ...FAILURES, "running"];

let job = null;
let shown = null;
let pointed = null;

const numberOf = (value) => NOT_FINITE[value] ?? value ?? NaN;

const valueText = (task) => (typeof task.reported === "number" ? figure(task.reported) : (task.reported ?? UNKNOWN));

const layer = (task) => (task.rank ? 100 - task.rank : LAYERS.indexOf(task.state));

const params = (task) => Object.entries(task.params).map(([name, value]) => el("span", null, `${name} `, el("b", null, value)));

function showHeader(log) {
  const { metrics, metric, objective, total, tasks } = shown;
  const curves = tasks.filter((task) => task.curve).length;
  const better = objective?.metric === metric && `${objective.goal === "minimize" ? "lower" : "higher"} is better`;
  const extent = curves < total ? `${number(curves)} of ${count(total, "curve")}` : count(total, "curve");
  show($("curves-title"), metric);
  show($("curves-note"), [extent, better].filter(Boolean).join(", "));
  $("curve-names").hidden = metrics.length < 2 || metrics.length > MOST_BUTTONS;
  $("curve-list").hidden = metrics.length <= MOST_BUTTONS;
  show($("curve-names"), metrics.map((name) => choice(name, name === metric, () => go({ curve: name }))));
  show($("curve-list"), metrics.map((name) => el("option", { value: name }, name)));
  $("curve-list").value = field("curve") ?? metric;
  show($("scales"), ["linear", "log"].map((scale) => choice(scale, log === (scale === "log"), () => go({ scale }))));
}

function showBest(best) {
  $("best").hidden = !shown.objective;
  show($("best"),
    el("li.heading", null, `Best${UNSETTLED.some((state) => job.counts[state]) ? " so far" : ""} by ${shown.objective?.metric}`,
      shown.metric !== shown.objective?.metric && el("span.end", null, shown.metric)),
    best.length ? best.map((task) => el("li", { "data-key": task.task, "data-task": task.task, "data-rank": task.rank },
      el("span.rank", null, String(task.rank)),
      button("button.plain.name.clip", `task ${task.task}`, () => openTask(task.task)),
      el("strong", null, valueText(task)),
      el("span.params", null, params(task)))) : el("li.empty", null, "No task has run to its end yet."));
}

/** Where each task reports only once there are no curves, and the values stand in the order of their tasks. */
function showCurves(reported, up) {
  const byTask = reported.every((task) => task.curve.length === 1 && task.state !== "running");
  const tasks = byTask ? reported.map((task) => ({ ...task, curve: [[taskIndex(task.task), task.value]] })) : reported;
  const steps = tasks.flatMap((task) => task.curve.map(([step]) => step));
  const width = $("curves").clientWidth;
  const across = numberScale(steps, { whole: steps.every(Number.isInteger) });
  const offAxis = (task) => up.at(task.value) < 0 || up.at(task.value) > 1;
  const states = Map.groupBy(tasks, (task) => (task.rank ? "best" : task.state));
  show($("curves"), tasks.length ? curvePlot(tasks, width, width < 600 ? 260 : 360, across, up) : el("p.empty", null, `No task has reported ${shown.metric} yet.`));
  show($("curves-key"),
    [...states].reverse().map(([state, some]) => el("span.mark", { "data-state": state }, el("i"), `${number(some.length)} ${spelt(state)}`)),
    tasks.some(offAxis) && el("span", null, "▲ off the axis"),
    tasks.some((task) => task.reported === "nan") && el("span", null, "× nan"),
    tasks.length > 0 && el("span.end.hint", null, byTask ? "By task. Click a dot for its log." : "By step. Click a curve or a dot for its log."));
}

function showParameters(tasks, up) {
  const varied = shown.params.filter((name) => tasks.some((task) => task.params[name] !== tasks[0].params[name]));
  const names = varied.slice(0, MOST_PARAMETERS);
  $("parameters-part").hidden = !names.length;
  const room = $("parameters").clientWidth + PANEL_GAP;
  const rows = Math.ceil(names.length / Math.max(1, Math.floor(room / (LEAST_PANEL_WIDTH + PANEL_GAP))));
  const width = Math.min(MOST_PANEL_WIDTH, Math.max(1, Math.floor(room / Math.ceil(names.length / rows)) - PANEL_GAP));
  show($("parameters-note"), `the last ${shown.metric} of `, tasks.length < shown.total ? `${number(tasks.length)} of ${count(shown.total, "task")}` : "each task",
    names.length < varied.length && `, for the first ${names.length} of ${varied.length} parameters`);
  show($("parameters"), names.map((name) => el("figure", { "data-key": name, style: `width: ${width}px` },
    dotPlot(tasks, name, width, PANEL_HEIGHT, parameterScale(tasks.map((task) => task.params[name])), up),
    el("figcaption.clip", null, name))));
}

/** A positive metric that falls a long way shows its differences best on a logarithmic axis. */
function prefersLog(values) {
  const { objective, metric } = shown;
  return objective?.metric === metric && objective.goal === "minimize" ? spansWidely(values) : suitsLog(values);
}

function draw() {
  $("curves-card").hidden = !shown?.metric;
  if (!shown?.metric) return;
  const tasks = shown.tasks.toSorted((one, other) => layer(one) - layer(other));
  const best = tasks.filter((task) => task.rank).reverse();
  const lines = tasks.filter((task) => task.curve);
  const values = (some) => some.flatMap((task) => task.curve?.map(([, value]) => value) ?? []).filter(Number.isFinite);
  const lasts = (some) => some.map((task) => task.value);
  const log = field("scale") ? field("scale") === "log" : prefersLog(values(lines));
  // A job without a goal has no best tasks, so its axis keeps the ends of all that succeeded.
  const kept = lasts(best.length ? best : tasks.filter((task) => task.state === "succeeded"));
  showHeader(log);
  showBest(best);
  const ends = numberScale(lasts(tasks), { log, kept });
  const sound = lines.filter((task) => Math.abs(ends.at(task.value) - 0.5) <= 0.5);
  showCurves(lines, numberScale(values(sound.length ? sound : lines), { log, kept: [...kept, ...lasts(sound), ...values(best)] }));
  showParameters(tasks.filter((task) => task.reported != null), ends);
  highlight();
}

const refresh = watch(2000, async () => {
  if (!job || String(job.id) !== field("job")) return;
  const { id, counts, ended_at: ended } = job;
  const metric = field("curve");
  const version = JSON.stringify([id, metric, counts, ended]);
  if (ended && version === shown?.version) return;
  const answer = await getSlowly(path`jobs/${id}/curves`, { metric }).catch((error) => {
    if (error.status !== 400 || !metric) throw error;
    toast(error.message, true);
    go({ curve: null }, { replace: true });
  });
  if (!answer || id !== job?.id || metric !== field("curve")) return;
  const tasks = answer.tasks.map((task) =>
    ({ ...task, reported: task.value, value: numberOf(task.value), curve: task.curve?.map((point) => point.map(numberOf)) }));
  shown = { ...answer, tasks, version };
  draw();
});

/** Singles out the task under the pointer in every plot. */
function highlight() {
  $("curves-card").classList.toggle("pointing", pointed != null);
  for (const part of $("curves-card").querySelectorAll("[data-task]")) part.classList.toggle("pointed", part.dataset.task === pointed);
}

const taskAt = (event) => shown?.tasks.find((task) => task.task === event.target.closest("[data-task]")?.dataset.task);

function point(task, event) {
  const tip = $("curve-tip");
  if ((task?.task ?? null) !== pointed) {
    pointed = task?.task ?? null;
    highlight();
  }
  tip.hidden = !task || !event.target.closest("svg");
  if (tip.hidden) return;
  show(tip,
    el("div", null, el("strong", null, task.task), " ", badge(task.state)),
    el("div", null, `${shown.metric} `, el("strong", null, valueText(task)), task.curve && ` at step ${figure(task.curve.at(-1)[0])}`),
    el("div.params", null, params(task)));
  const card = $("curves-card").getBoundingClientRect();
  tip.style.left = `${Math.max(0, Math.min(event.clientX - card.left + 14, card.width - tip.offsetWidth))}px`;
  tip.style.top = `${event.clientY - card.top + 16}px`;
}

$("curves-card").onpointermove = (event) => point(event.pointerType === "mouse" ? taskAt(event) : null, event);
$("curves-card").onpointerleave = () => point(null);

$("curves-card").onclick = (event) => {
  const task = taskAt(event);
  if (task && (event.target.closest("svg") || getSelection().isCollapsed)) openTask(task.task);
};

$("curve-list").onchange = (event) => go({ curve: event.target.value });

function followAddress() {
  if (shown && String(shown.job) !== field("job")) shown = null;
  draw();
  refresh();
}

onAddress(followAddress);
addEventListener("resize", draw);

onJobs((_, open) => {
  const changed = open?.id !== job?.id;
  job = open;
  if (changed) followAddress();
});
