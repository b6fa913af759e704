// The list of jobs, and which of them is open.
import { actions } from "./actions.js";
import { field, go, numberField, onAddress } from "./address.js";
import { get, path, watch } from "./api.js";
import { $, badge, button, el, show, toast } from "./dom.js";
import { DONE, duration, jobColour, jobName, number, RETRIABLE, spelt, total, UNSETTLED } from "./format.js";

const PAGE = 50;
/** A pointer that has not moved for so long is taken to be parked. */
const STILL_TIME = 30000;
const PROGRESS = [...DONE, ...RETRIABLE, "running"];
/** The fields of the address that mean something for one job only. */
const OF_A_JOB = { state: null, sort: null, reverse: null, offset: null, metric: null, curve: null, scale: null };

const listeners = new Set();
let listed = [];
let older = null;
let stillUntil = 0;

/** The listener gets the latest jobs, and the open one if there is one. */
export const onJobs = (listener) => listeners.add(listener);

const isUnfinished = (job) => total(job.counts, UNSETTLED) > 0;
const isOpen = (job) => String(job.id) === field("job");

function summary(job) {
  const parts = Object.entries(job.counts).filter(([, tasks]) => tasks).map(([state, tasks]) => `${number(tasks)} ${spelt(state)}`);
  const time = job.ended_at && `in ${duration(Date.parse(job.ended_at) - Date.parse(job.submitted_at))}`;
  return job.waiting && !job.counts.running ? `${number(job.counts.queued)} waiting: ${job.waiting}` : [parts.join(", "), time].filter(Boolean).join(" ");
}

function open(job) {
  if (!isOpen(job)) go({ job: job.id, ...OF_A_JOB });
  $("job").scrollIntoView({ behavior: "smooth", block: "start" });
}

function jobRow(job) {
  const tasks = total(job.counts);
  const done = total(job.counts, DONE);
  return el("li.job", { onclick: () => open(job), "data-key": job.id, "aria-current": isOpen(job) },
    el("div.title", null,
      el("i", { style: `--colour: var(--${jobColour(job.id)})` }),
      el("span.quiet.clip.id", null, String(job.id)),
      button("button.plain.name.clip", jobName(job), () => open(job), { title: job.title }),
      badge(job.paused ? "paused" : job.state),
      el("span.actions.end", null, actions("job", job.id, jobName(job), job.counts))),
    el("div.bar", { role: "progressbar", "aria-label": "Tasks done", "aria-valuenow": done, "aria-valuemax": tasks },
      PROGRESS.filter((state) => job.counts[state]).map((state) =>
        el("i", { "data-state": state, style: `width: ${(100 * job.counts[state]) / tasks}%` }))),
    el("div.facts.quiet", null, el("span.clip", { title: job.waiting }, summary(job)), el("span.end", null, `${number(done)} / ${number(tasks)} done`)));
}

function turnTo(before) {
  stillUntil = 0;
  $("jobs").scrollTop = 0;
  go({ before });
}

/** Unfinished jobs come first, and the newest first among each. Under the pointer, rows stay where they are. */
function showList() {
  const sorted = listed.toReversed().sort((one, other) => isUnfinished(other) - isUnfinished(one));
  const places = new Map([...$("jobs").children].map((row, place) => [row.dataset.key, place]));
  const place = (job) => places.get(String(job.id)) ?? places.size;
  if (performance.now() < stillUntil) sorted.sort((one, other) => place(one) - place(other));
  const before = numberField("before");
  const empty = before ? "No older jobs." : ["No jobs yet. Try ", el("code", null, "stoker submit -- nvidia-smi")];
  show($("jobs-note"), before ? `before job ${before}` : listed.length > 0 && `${listed.filter(isUnfinished).length || "none"} unfinished`);
  show($("jobs"), listed.length ? sorted.map(jobRow) : el("li.empty", null, empty));
  show($("jobs-pager"), before && button("button.small", "Latest", () => turnTo(null)), older && button("button.small", "Older", () => turnTo(older)));
}

/** One job more than a page tells whether there are older ones. */
async function loadPage(before) {
  const { jobs } = await get("jobs", { limit: PAGE + 1, before });
  const ids = jobs.map((job) => job.id).filter(Number.isInteger).reverse();
  return { jobs: jobs.filter((job) => job.id !== ids[PAGE] || isUnfinished(job)), older: ids.length > PAGE ? ids[PAGE - 1] : null };
}

/** The job that the address names, or else the busiest. */
async function openJob(known) {
  const wanted = field("job");
  const missing = (error) => {
    if (error.status !== 404) throw error;
    toast(error.message, true);
  };
  const named = wanted && (known.find(isOpen) ?? (await get(path`jobs/${wanted}`).catch(missing)));
  const job = named || known.toReversed().sort((one, other) => other.counts.running - one.counts.running || isUnfinished(other) - isUnfinished(one))[0];
  if (wanted === field("job")) go({ job: job?.id, ...(wanted && !named && OF_A_JOB) }, { replace: true });
  return job;
}

const refresh = watch(1000, async () => {
  const before = numberField("before");
  const latest = await loadPage(null);
  const page = before ? await loadPage(before) : latest;
  const job = await openJob([...latest.jobs, ...page.jobs]);
  ({ jobs: listed, older } = page);
  showList();
  $("job").hidden = !job;
  if (job) show($("job-title"), el("span.quiet", null, `Job ${job.id} `), jobName(job));
  if (!job || isOpen(job)) listeners.forEach((listener) => listener(latest.jobs, job));
});

onAddress(refresh);

$("jobs").onpointerdown = $("jobs").onpointermove = () => {
  stillUntil = performance.now() + STILL_TIME;
};

$("jobs").onpointerleave = (event) => {
  // A finger leaves after each tap, and a question covers the list only for a moment.
  if (event.pointerType === "mouse" && !$("confirm").open) stillUntil = 0;
};

$("find").onsubmit = async (event) => {
  event.preventDefault();
  try {
    open(await get(path`jobs/${event.target.job.value.trim()}`));
    event.target.reset();
  } catch (error) {
    toast(error.message, true);
  }
};
