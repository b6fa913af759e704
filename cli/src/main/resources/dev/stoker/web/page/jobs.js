import { actions } from "./actions.js";
import { $, badge, button, el, show } from "./dom.js";
import { duration, jobColour, jobName, number, RETRIABLE, total, UNSETTLED } from "./format.js";
import { showResults } from "./results.js";

const PROGRESS = ["succeeded", ...RETRIABLE, "running"];

let jobs = [];
let chosen = null;

const isOpen = (job) => total(job.counts, UNSETTLED) > 0;

function summary(job) {
  const parts = Object.entries(job.counts).filter(([, tasks]) => tasks).map(([state, tasks]) => `${number(tasks)} ${state.replace("_", " ")}`);
  const time = job.ended_at && `in ${duration(Date.parse(job.ended_at) - Date.parse(job.submitted_at))}`;
  return job.waiting && !job.counts.running ? `${number(job.counts.queued)} waiting: ${job.waiting}` : [parts.join(", "), time].filter(Boolean).join(" ");
}

function jobRow(job) {
  const tasks = total(job.counts);
  const done = tasks - total(job.counts, UNSETTLED);
  const choose = () => {
    chosen = job.id;
    showJobs(jobs);
    $("results-card").scrollIntoView({ behavior: "smooth", block: "nearest" });
  };
  return el("li.job", { onclick: choose, "data-job": job.id, "aria-current": job.id === chosen },
    el("div.title", null,
      el("i", { style: `--colour: var(--${jobColour(job.id)})` }),
      el("span.quiet.clip.id", null, String(job.id)),
      button("button.plain.name.clip", jobName(job), choose, { title: job.title }),
      badge(job.state),
      el("span.actions.end", null, actions("job", job.id, { name: jobName(job), cancels: isOpen(job), retries: total(job.counts, RETRIABLE) > 0 }))),
    el("div.bar", { role: "progressbar", "aria-label": "Tasks ended", "aria-valuenow": done, "aria-valuemax": tasks },
      PROGRESS.filter((state) => job.counts[state]).map((state) =>
        el("i", { "data-state": state, style: `width: ${(100 * job.counts[state]) / tasks}%` }))),
    el("div.facts.quiet", null, el("span.clip", { title: job.waiting }, summary(job)), el("span.end", null, `${number(done)} / ${number(tasks)}`)));
}

/** Unfinished jobs come first, and the newest first among each. */
export function showJobs(latest) {
  jobs = latest;
  const sorted = jobs.toReversed().sort((one, other) => isOpen(other) - isOpen(one));
  const shown = sorted.find((job) => job.id === chosen) ?? sorted.toSorted((one, other) => other.counts.running - one.counts.running)[0];
  chosen = shown?.id;
  show($("jobs-note"), jobs.length > 0 && `${jobs.filter(isOpen).length || "none"} unfinished`);
  show($("jobs"), jobs.length ? sorted.map(jobRow) : el("li.empty", null, "No jobs yet. Try ", el("code", null, "stoker submit -- nvidia-smi")));
  showResults(shown);
}
