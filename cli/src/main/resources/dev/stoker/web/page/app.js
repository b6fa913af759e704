import { get, watch } from "./api.js";
import { loadAttempts } from "./attempts.js";
import { isIdle, showBoard } from "./board.js";
import { drawCharts } from "./charts.js";
import { $, choice, el, show } from "./dom.js";
import { count, FAILURES, GIB, number, percent, size, total, UNKNOWN } from "./format.js";
import { showJobs } from "./jobs.js";
import { drawTimeline, onZoom } from "./timeline.js";

const RANGES = { "5m": 300e3, "15m": 900e3, "1h": 3600e3, "6h": 21600e3, "24h": 86400e3, "7d": 604800e3 };

const state = { machines: [], jobs: [], attempts: null, history: null, range: null, zoom: null };

function tile(label, value, unit, remark) {
  return el("div.card.tile", null,
    el("span.quiet", null, label),
    el("strong", null, value, unit && el("small", null, ` ${unit}`)),
    el("span.quiet.clip", null, remark));
}

function showTiles() {
  const gpus = state.machines.filter((machine) => !machine.silent).flatMap((machine) => machine.gpus);
  const sum = (field) => gpus.reduce((sum, gpu) => sum + (gpu[field] ?? 0), 0);
  const known = (field) => gpus.filter((gpu) => gpu[field] != null).length;
  const inState = (name) => gpus.filter((gpu) => gpu.state === name).length;
  const tasks = (...states) => state.jobs.reduce((sum, job) => sum + total(job.counts, states), 0);
  const idle = gpus.filter(isIdle).length;
  const sms = known("busy_sms") ? `SMs ${percent(sum("busy_sms") / known("busy_sms"))}` : null;
  const others = ["reserved", "faulty"].filter(inState).map((name) => `${inState(name)} ${name}`);
  show($("tiles"),
    tile("GPUs taken", number(gpus.length - inState("free") - inState("faulty")), `of ${gpus.length}`, [`${inState("free")} free`, ...others].join(", ")),
    known("utilisation")
      ? tile("Utilisation", percent(sum("utilisation") / known("utilisation")), sms, `${idle || "none"} held but idle`)
      : tile("Utilisation", UNKNOWN, null, "no readings"),
    known("memory_used")
      ? tile("Memory", `${Math.round(sum("memory_used") / GIB)}G`, `of ${size(sum("memory_total"))}`, known("power") ? `${number(Math.round(sum("power")))} W drawn` : "")
      : tile("Memory", UNKNOWN, null, "no readings"),
    tile("Tasks running", number(tasks("running")), null, `${number(tasks("queued"))} queued, ${number(tasks(...FAILURES))} failed`));
}

function draw() {
  const pick = (range) => () => {
    Object.assign(state, { range, zoom: null });
    draw();
    refreshAttempts();
    refreshHistory();
  };
  show($("ranges"), Object.keys(RANGES).map((range) => choice(range, !state.zoom && range === state.range, pick(range))));
  if (!state.attempts) return;
  const { now } = state.attempts;
  const view = state.zoom ?? { from: now - RANGES[state.range], to: now };
  drawTimeline(state, view);
  drawCharts(state.history, view);
}

/** The shortest range that holds the unfinished jobs, or else the latest one. */
function fittingRange(jobs) {
  const unfinished = jobs.filter((job) => job.counts.running + job.counts.queued > 0);
  const starts = (unfinished.length ? unfinished : jobs.slice(-1)).map((job) => Date.parse(job.submitted_at));
  return Object.keys(RANGES).find((range) => starts.every((start) => Date.now() - start < RANGES[range])) ?? "24h";
}

watch(1000, async () => {
  const { host, user, gpus, waiters, machines: lab = [] } = await get("gpus");
  // Each member of a lab may have an agent on the same machine. The one heard last speaks for it.
  const byHost = Map.groupBy(lab.toSorted((one, other) => one.age - other.age), (machine) => machine.host);
  if (gpus.length) byHost.delete(host);
  const machines = [...byHost.keys()].sort().map((name) => byHost.get(name)[0]);
  state.machines = [{ host, gpus, waiters, local: true }, ...machines];
  document.title = `Stoker on ${host}`;
  show($("host"), machines.length ? `${host} and ${count(machines.length, "other machine")}` : host);
  showBoard(state.machines, user);
  showTiles();
});

watch(1000, async () => {
  state.jobs = (await get("jobs", { limit: 50 })).jobs;
  showJobs(state.jobs);
  showTiles();
  if (!state.range) {
    state.range = fittingRange(state.jobs);
    refreshAttempts();
    refreshHistory();
  }
});

const refreshAttempts = watch(1500, async () => {
  if (!state.range) return;
  state.attempts = await loadAttempts(RANGES[state.range]);
  draw();
});

const refreshHistory = watch(4000, async () => {
  if (!state.range) return;
  const history = await get("history", { since: state.range });
  state.history = { ...history, start: Date.parse(history.start), step: history.step * 1000 };
  draw();
});

onZoom((view) => {
  state.zoom = view;
  draw();
});

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? (prefersDark.matches ? "dark" : "light");
  draw();
}

$("theme").onclick = () => {
  const dark = document.documentElement.dataset.theme !== "dark";
  if (dark === prefersDark.matches) localStorage.removeItem("theme");
  else localStorage.setItem("theme", dark ? "dark" : "light");
  applyTheme();
};
prefersDark.onchange = applyTheme;
addEventListener("resize", draw);
applyTheme();
