import { field, go, onAddress } from "./address.js";
import { getSlowly, watch } from "./api.js";
import { loadAttempts } from "./attempts.js";
import { showBoard } from "./board.js";
import { drawCharts } from "./charts.js";
import "./curves.js";
import { $, choice, show } from "./dom.js";
import { count, now } from "./format.js";
import { onJobs } from "./jobs.js";
import { report } from "./link.js";
import "./results.js";
import { showTiles } from "./tiles.js";
import { drawTimeline, onZoom } from "./timeline.js";

const RANGES = { "5m": 300e3, "15m": 900e3, "1h": 3600e3, "6h": 21600e3, "24h": 86400e3, "7d": 604800e3 };

const state = { machines: [], jobs: [], attempts: null, history: null, range: null, zoom: null };

let fitting = null;

function followAddress() {
  const range = Object.hasOwn(RANGES, field("range")) ? field("range") : fitting;
  const [from, to] = field("zoom")?.split("-").map(Number) ?? [];
  state.zoom = from < to && to < Date.UTC(9999) ? { from, to } : null;
  if (range !== state.range) {
    state.range = range;
    refreshAttempts();
    refreshHistory();
  }
  draw();
}

function draw() {
  show($("ranges"), Object.keys(RANGES).map((range) => choice(range, !state.zoom && range === state.range, () => go({ range, zoom: null }))));
  if (!state.attempts) return;
  const view = state.zoom ?? { from: state.attempts.now - RANGES[state.range], to: state.attempts.now };
  drawTimeline(state, view);
  drawCharts(state.history, view);
}

/** The shortest range that holds the unfinished jobs, or else the latest one. */
function fittingRange(jobs) {
  const unfinished = jobs.filter((job) => job.counts.running + job.counts.queued > 0);
  const starts = (unfinished.length ? unfinished : jobs.slice(-1)).map((job) => Date.parse(job.submitted_at));
  return Object.keys(RANGES).find((range) => starts.every((start) => now() - start < RANGES[range])) ?? "24h";
}

/** The last readings of a driver that has stopped answering are out of date. */
const unread = (gpu) => ({ ...gpu, utilisation: null, busy_sms: null, memory_used: null, power: null, state: gpu.state === "free" ? "unknown" : gpu.state });

watch(1000, async () => {
  // The first answer waits for the driver.
  const { host, user, gpus: read, trouble, waiters, machines: lab = [] } = await getSlowly("gpus");
  const gpus = trouble ? read.map(unread) : read;
  report("driver", trouble && `The GPU driver gives no readings: ${trouble}.`);
  // Each member of a lab may have an agent on the same machine. The one heard last speaks for it.
  const byHost = Map.groupBy(lab.toSorted((one, other) => one.age - other.age), (machine) => machine.host);
  if (gpus.length) byHost.delete(host);
  const machines = [...byHost.keys()].sort().map((name) => byHost.get(name)[0]);
  state.machines = [{ host, gpus, waiters, local: true }, ...machines];
  document.title = `Stoker on ${host}`;
  show($("host"), machines.length ? `${host} and ${count(machines.length, "other machine")}` : host);
  showBoard(state.machines, user);
  showTiles(state.machines);
});

onJobs((jobs) => {
  state.jobs = jobs;
  if (fitting) return;
  fitting = fittingRange(jobs);
  followAddress();
});

const refreshAttempts = watch(1500, async () => {
  if (!state.range) return;
  state.attempts = await loadAttempts(RANGES[state.range]);
  draw();
});

const refreshHistory = watch(4000, async () => {
  if (!state.range) return;
  const history = await getSlowly("history", { since: state.range });
  state.history = { ...history, start: Date.parse(history.start), step: history.step * 1000 };
  draw();
});

onZoom(({ from, to }) => go({ range: state.range, zoom: `${Math.round(from)}-${Math.round(to)}` }));
onAddress(followAddress);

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
