import { get, path, watch } from "./api.js";
import { $, badge, button, choice, el, show, toast } from "./dom.js";
import { duration, jobName, number, percent, size, total, UNKNOWN } from "./format.js";
import { openTask } from "./task.js";

const PAGE = 20;

const MEASURES = [
  { sort: "time", label: "time", cell: (row) => duration(row.time == null ? null : row.time * 1000) },
  { sort: "gpu_utilisation", label: "utilisation", cell: (row) => percent(row.gpu_utilisation) },
  { sort: "gpu_busy_sms", label: "busy SMs", cell: (row) => percent(row.gpu_busy_sms) },
  { sort: "peak_vram", label: "GPU memory", cell: (row) => size(row.peak_vram) },
  { sort: "peak_mem", label: "host memory", cell: (row) => size(row.peak_mem) },
].map((column) => ({ ...column, numeric: true }));

let job = null;
/** Replaced, never changed, so that a late answer to an old one can be told. */
let question = null;

const metricName = (metric) => metric.split("=")[0];

function fetchPage({ id, state, sort, reverse, offset, metrics }, limit) {
  const query = Object.entries({ state, sort, reverse, offset, limit }).filter(([, value]) => value);
  return get(path`jobs/${id}/results`, [...query, ...metrics.map((metric) => ["metric", metric])]);
}

function askFor(changes) {
  question = { ...question, offset: 0, ...changes };
  $("results").ariaBusy = true;
  sessionStorage.setItem(`metrics ${question.id}`, JSON.stringify(question.metrics));
  showResults(job);
  refresh();
}

function columnsOf({ params, results }) {
  const withSms = question.sort === "gpu_busy_sms" || results.some((row) => row.gpu_busy_sms != null);
  const metrics = question.metrics.map((metric) => {
    const name = metricName(metric);
    return { sort: name, label: name, metric, numeric: true, cell: (row) => String(row.metrics[name] ?? UNKNOWN) };
  });
  const own = [...params.map((name) => ({ sort: name, label: name, cell: (row) => row.params[name] })), ...metrics];
  // A parameter that is named like a built-in column is the one that the name sorts by.
  const builtIn = (column) => (own.some(({ sort }) => sort === column.sort) ? { ...column, sort: null } : column);
  return [
    builtIn({ sort: "task", label: "task", cell: (row) => button("button.plain.name", row.task, () => openTask(row.task)) }),
    builtIn({ sort: "state", label: "state", cell: (row) => badge(row.state) }),
    ...own,
    ...(params.length ? [] : [{ label: "command", cell: (row) => el("code", { title: row.command }, row.command) }]),
    ...MEASURES.filter(({ sort }) => withSms || sort !== "gpu_busy_sms").map(builtIn),
  ];
}

function heading(column) {
  const sorted = column.sort != null && column.sort === question.sort;
  const remove = () => askFor({ metrics: question.metrics.filter((metric) => metric !== column.metric), sort: sorted ? null : question.sort });
  return el(column.numeric ? "th.numeric" : "th", { "aria-sort": sorted ? (question.reverse ? "descending" : "ascending") : null },
    column.metric && button("button.plain.remove", "×", remove, { "aria-label": `Remove ${column.label}` }),
    column.sort ? button("button.plain.sort", column.label, () => askFor({ sort: column.sort, reverse: sorted && !question.reverse })) : column.label);
}

function showPage(page) {
  const columns = columnsOf(page);
  const cell = (column, row) => el(column.numeric ? "td.numeric" : "td", null, column.cell(row));
  show($("results"),
    el("thead", null, el("tr", null, columns.map(heading))),
    el("tbody", null, page.results.map((row) => el("tr", { onclick: () => openTask(row.task) }, columns.map((column) => cell(column, row))))));
  $("results").ariaBusy = false;
  show($("metric-warnings"), page.warnings.map((warning) => el("p.quiet", null, `Warning: ${warning}`)));
  const { offset } = question;
  const last = Math.max(0, Math.ceil(page.total / PAGE) - 1) * PAGE;
  const turn = (label, to) => button("button.small", label, () => askFor({ offset: to }), { disabled: to === offset ? "" : null });
  show($("pager"),
    el("span.quiet", null, page.total ? `${number(offset + 1)}–${number(offset + page.results.length)} of ${number(page.total)}` : "No tasks"),
    last > 0 && el("span.actions.end", null,
      turn("First", 0), turn("Previous", Math.max(0, offset - PAGE)), turn("Next", Math.min(last, offset + PAGE)), turn("Last", last)));
  if (offset > last) askFor({ offset: last });
}

const refresh = watch(2000, async () => {
  const asked = question;
  if (!asked) return;
  const page = await fetchPage(asked, PAGE).catch((error) => {
    if (asked !== question || error.status !== 400 || !asked.sort) throw error;
    toast(error.message, true);
    askFor({ sort: null, reverse: false });
  });
  if (asked === question) showPage(page);
});

/** Shows the table of this job, or none. */
export function showResults(latest) {
  job = latest;
  $("results-card").hidden = !job;
  if (!job) {
    question = null;
  } else if (job.id !== question?.id) {
    askFor({ id: job.id, state: null, sort: null, reverse: false, metrics: JSON.parse(sessionStorage.getItem(`metrics ${job.id}`) ?? "[]") });
  } else {
    const states = Object.keys(job.counts).filter((state) => job.counts[state] || state === question.state);
    const filter = (state, label, tasks) => choice(`${label} ${number(tasks)}`, question.state === state, () => askFor({ state }));
    show($("results-title"), el("span.quiet", null, `${job.id} `), jobName(job));
    show($("states"), filter(null, "all", total(job.counts)), states.map((state) => filter(state, state.replace("_", " "), job.counts[state])));
  }
}

$("metric").onsubmit = async (event) => {
  event.preventDefault();
  const added = event.target.metric.value;
  const metrics = [...question.metrics.filter((metric) => metricName(metric) !== metricName(added)), added];
  try {
    await fetchPage({ id: question.id, metrics }, 1);
    event.target.reset();
    askFor({ metrics });
  } catch (error) {
    toast(error.message, true);
  }
};
