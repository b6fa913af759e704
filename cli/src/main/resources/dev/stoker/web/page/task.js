// One task, with its log as it grows.
import { actions } from "./actions.js";
import { get, path, watch } from "./api.js";
import { $, badge, choice, el, show } from "./dom.js";
import { duration, percent, RETRIABLE, size, UNSETTLED } from "./format.js";

const TAIL = 128 * 1024;
const MOST_KEPT = 4 * TAIL;
const ATTEMPTS_OFFERED = 8;
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-Z\\^-~])/g;
const CONTROLS = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f\u202a-\u202e\u2066-\u2069]/g;

/** `wanted` is an attempt's number, or null to follow the latest. */
let open = null;

export function openTask(id, wanted = null) {
  if (open?.id !== id) [$("task-actions"), $("task-facts")].forEach((part) => show(part));
  open = { id, wanted };
  show($("task-title"), `Task ${id}`);
  show($("log"));
  if (!$("task").open) $("task").showModal();
  refresh();
}

/** What a terminal would have left of progress bars. A last \r stays, since the next piece decides what it means. */
const withoutRedrawn = (text) =>
  text.split("\n").map((line) => line.slice(line.lastIndexOf("\r", line.replace(/(?<!\r)\r+$/, "").length - 1) + 1)).join("\n");

function showFacts(task, attempt) {
  const elapsed = task.started_at && (task.ended_at ? Date.parse(task.ended_at) : Date.now()) - Date.parse(task.started_at);
  const numbers = Array.from({ length: Math.min(task.attempts, ATTEMPTS_OFFERED) }, (_, back) => task.attempts - back).reverse();
  const facts = [
    task.why ?? task.outcome,
    task.started_at && `${duration(elapsed)} on ${task.host}${task.gpus.length ? `, GPU ${task.gpus}` : ""}`,
    task.peak_vram != null && `${size(task.peak_vram)} at most`,
    task.gpu_utilisation != null && `${percent(task.gpu_utilisation)} utilisation`,
    task.gpu_busy_sms != null && `${percent(task.gpu_busy_sms)} of SMs busy`,
  ];
  show($("task-actions"),
    badge(task.state),
    actions("task", task.id, { name: task.command, cancels: UNSETTLED.includes(task.state), retries: RETRIABLE.includes(task.state) }));
  show($("task-facts"),
    el("code.command", null, task.command),
    el("p.quiet", null, facts.filter(Boolean).join(" · ")),
    task.attempts > 1 && el("div.choices", { role: "group" }, numbers.map((each) =>
      choice(`attempt ${each}`, each === attempt, () => openTask(task.id, each === task.attempts ? null : each)))));
}

function showLog(text, remark) {
  const log = $("log");
  const following = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  show(log, remark && el("span.quiet", null, `${remark}\n`), text.replace(ESCAPES, "").replace(CONTROLS, "").replaceAll("\r", ""));
  if (following) log.scrollTop = log.scrollHeight;
}

async function follow(view, task, attempt) {
  if (view.attempt !== attempt) Object.assign(view, { attempt, next: null, text: "", ended: false });
  if (view.ended) return;
  const piece = await get(path`tasks/${view.id}/log`, { attempt, offset: view.next ?? -TAIL });
  if (view !== open) return;
  if (piece.offset !== view.next) Object.assign(view, { text: "", cut: piece.offset > 0 });
  const text = withoutRedrawn(view.text + piece.text);
  // A task may write faster than anyone reads, and then the page goes straight to the end.
  const next = piece.size - piece.next > MOST_KEPT ? null : piece.next;
  Object.assign(view, { text: text.slice(-MOST_KEPT), cut: view.cut || text.length > MOST_KEPT, next, ended: piece.ended });
  showLog(view.text, view.cut ? `Earlier output: stoker logs ${task.id} --attempt ${attempt}` : !view.text && "No output.");
}

const refresh = watch(700, async () => {
  const view = open;
  if (!view) return;
  try {
    const task = await get(path`tasks/${view.id}`);
    if (view !== open) return;
    const attempt = view.wanted ?? task.attempts;
    showFacts(task, attempt);
    if (attempt) await follow(view, task, attempt);
    else showLog("", "It has not run.");
  } catch (error) {
    if (view === open) showLog(view.text ?? "", error.message);
  }
});

$("task").onclose = () => $("task").open || (open = null);
$("task").onclick = (event) => event.target === $("task") && event.offsetX < 0 && $("task").close();
