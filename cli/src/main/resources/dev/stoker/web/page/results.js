import { field, fieldList, go, numberField, onAddress } from "./address.js";
import { getSlowly, path, watch } from "./api.js";
import { $, badge, button, choice, el, show, toast } from "./dom.js";
import { duration, figure, number, percent, size, spelt, total, UNKNOWN } from "./format.js";
import { onJobs } from "./jobs.js";
import { openTask } from "./task.js";
import { inPageWords } from "./words.js";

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

const fetchPage = ({ id, ...query }, limit) => getSlowly(path`jobs/${id}/results`, { ...query, limit });

const askFor = (changes, options) => go({ offset: null, ...changes }, options);

function columnsOf({ params, results }) {
  const withSms = question.sort === "gpu_busy_sms" || results.some((row) => row.gpu_busy_sms != null);
  const metrics = Object.keys(results[0]?.metrics ?? {}).map((name) => ({
    sort: name,
    label: name,
    metric: question.metric.find((metric) => metricName(metric) === name),
    numeric: true,
    cell: (row) => el("span", { title: row.metrics[name] }, typeof row.metrics[name] === "number" ? figure(row.metrics[name], 6) : (row.metrics[name] ?? UNKNOWN)),
  }));
  const own = [...params.map((name) => ({ sort: name, label: name, cell: (row) => row.params[name] })), ...metrics];
  // A parameter that is named like a built-in column is the one that the name sorts by.
  const builtIn = (column) => (own.some(({ sort }) => sort === column.sort) ? { ...column, sort: null } : column);
  return [
    builtIn({ sort: "task", label: "task", cell: (row) => button("button.plain.name", row.task, () => openTask(row.task)) }),
    builtIn({ sort: "state", label: "state", cell: (row) => [badge(row.state), row.reason && el("div.reason", { title: row.reason }, row.reason)] }),
    ...own,
    ...(params.length ? [] : [{ label: "command", cell: (row) => el("code", { title: row.command }, row.command) }]),
    ...MEASURES.filter(({ sort }) => withSms || sort !== "gpu_busy_sms").map(builtIn),
  ];
}

function heading(column) {
  const sorted = column.sort != null && column.sort === question.sort;
  const remove = () => askFor({ metric: question.metric.filter((metric) => metric !== column.metric), sort: sorted ? null : question.sort });
  return el(column.numeric ? "th.numeric" : "th", { "aria-sort": sorted ? (question.reverse ? "descending" : "ascending") : null },
    column.metric && button("button.plain.remove", "×", remove, { "aria-label": `Remove ${column.label}` }),
    column.sort ? button("button.plain.sort", column.label, () => askFor({ sort: column.sort, reverse: sorted && !question.reverse })) : column.label);
}

function openUnlessSelecting(task) {
  if (getSelection().isCollapsed) openTask(task);
}

function showPage(page) {
  const columns = columnsOf(page);
  const cell = (column, row) => el(column.numeric ? "td.numeric" : "td", null, column.cell(row));
  show($("results"),
    el("thead", null, el("tr", null, columns.map(heading))),
    el("tbody", null, page.results.map((row) => el("tr", { "data-key": row.task, onclick: () => openUnlessSelecting(row.task) }, columns.map((column) => cell(column, row))))));
  $("results").ariaBusy = false;
  show($("metric-warnings"), page.warnings.map((warning) => el("p.quiet", null, `Warning: ${inPageWords(warning)}`)));
  const { offset } = question;
  const last = Math.max(0, Math.ceil(page.total / PAGE) - 1) * PAGE;
  const turn = (label, to) => button("button.small", label, () => askFor({ offset: to }), { disabled: to === offset ? "" : null });
  show($("pager"),
    el("span.quiet", null, page.total ? `${number(offset + 1)}–${number(offset + page.results.length)} of ${number(page.total)}` : "No tasks"),
    last > 0 && el("span.actions.end", null,
      turn("First", 0), turn("Previous", Math.max(0, offset - PAGE)), turn("Next", Math.min(last, offset + PAGE)), turn("Last", last)));
  if (offset > last) askFor({ offset: last }, { replace: true });
}

const refresh = watch(2000, async () => {
  const asked = question;
  if (!asked) return;
  const page = await fetchPage(asked, PAGE).catch((error) => {
    if (asked !== question) return;
    if (error.status !== 400 || !(asked.sort || asked.reverse || asked.state || asked.metric.length)) throw error;
    // An address can ask for anything, so what was refused is dropped from it.
    toast(error.message, true);
    askFor(asked.sort || asked.reverse ? { sort: null, reverse: null } : { state: null, metric: null }, { replace: true });
  });
  if (asked === question) showPage(page);
});

function followAddress() {
  const wanted = job && String(job.id) === field("job")
    ? { id: job.id, state: field("state"), sort: field("sort"), reverse: field("reverse") != null, offset: numberField("offset") ?? 0, metric: fieldList("metric") }
    : null;
  if (JSON.stringify(wanted) !== JSON.stringify(question)) {
    if (wanted?.id !== question?.id) ["results", "metric-warnings", "pager"].forEach((id) => show($(id)));
    question = wanted;
    $("results").ariaBusy = true;
    refresh();
  }
  if (!question) return;
  const states = Object.keys(job.counts).filter((state) => job.counts[state] || state === question.state);
  const filter = (state, label, tasks) => choice(`${label} ${number(tasks)}`, question.state === state, () => askFor({ state }));
  show($("states"), filter(null, "all", total(job.counts)), states.map((state) => filter(state, spelt(state), job.counts[state])));
}

onAddress(followAddress);

onJobs((_, open) => {
  job = open;
  followAddress();
});

$("metric").onsubmit = async (event) => {
  event.preventDefault();
  const added = event.target.metric.value;
  const metric = [...fieldList("metric").filter((each) => metricName(each) !== metricName(added)), added];
  try {
    await fetchPage({ id: field("job"), metric }, 1);
    event.target.reset();
    askFor({ metric });
  } catch (error) {
    toast(error.message, true);
  }
};
