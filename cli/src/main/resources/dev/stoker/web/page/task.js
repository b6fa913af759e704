// One task, with its log as it grows.
import { actions } from "./actions.js";
import { field, go, numberField, onAddress } from "./address.js";
import { get, path, watch } from "./api.js";
import { $, badge, choice, el, setText, show } from "./dom.js";
import { duration, now, percent, size, UNSETTLED } from "./format.js";
import { link, onLink } from "./link.js";
import { Terminal } from "./terminal.js";

const TAIL = 128 * 1024;
const MOST_KEPT = 4 * TAIL;
const ATTEMPTS_OFFERED = 8;

const logText = $("log").appendChild(new Text());

/** `wanted` is an attempt's number, or null to follow the latest. */
let open = null;

export const openTask = (task, attempt = null) => go({ task, attempt });

function showFacts() {
  const { task, wanted, answered } = open;
  const { attempt } = task;
  const isLatest = !attempt || attempt.number === task.attempts;
  const state = wanted && attempt ? attempt.state : task.state;
  const known = !UNSETTLED.includes(state) || (answered && link() === "live");
  const ran = attempt ? [
    attempt.reason ?? attempt.outcome,
    `${duration((attempt.ended_at ? Date.parse(attempt.ended_at) : open.seenAt) - Date.parse(attempt.started_at))} on ${attempt.host}${attempt.gpus.length ? `, GPU ${attempt.gpus}` : ""}`,
    attempt.peak_vram != null && `${size(attempt.peak_vram)} at most`,
    attempt.gpu_utilisation != null && `${percent(attempt.gpu_utilisation)} utilisation`,
    attempt.gpu_busy_sms != null && `${percent(attempt.gpu_busy_sms)} of SMs busy`,
  ] : [];
  const last = Math.min(task.attempts, Math.max(ATTEMPTS_OFFERED, (attempt?.number ?? 0) + ATTEMPTS_OFFERED / 2));
  const numbers = Array.from({ length: Math.min(last, ATTEMPTS_OFFERED) }, (_, back) => last - back).reverse();
  show($("task-actions"), badge(known ? state : "unknown"), isLatest && actions("task", task.id, task.command, { [task.state]: 1 }));
  show($("task-facts"),
    el("code.command", null, (attempt ?? task).command),
    el("p.quiet", null, [isLatest && task.why !== attempt?.outcome && task.why, ...ran].filter(Boolean).join(" · ")),
    task.attempts > 1 && el("div.choices", { role: "group" }, numbers.map((each) =>
      choice(`attempt ${each}`, each === attempt?.number, () => openTask(task.id, each === task.attempts ? null : each)))));
}

/** While the user has selected some of the log, it neither scrolls nor loses its start. */
function showLog(view) {
  const log = $("log");
  const selecting = !getSelection().isCollapsed && log.contains(getSelection().anchorNode);
  if (selecting && view.shifted) return;
  const following = !selecting && log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  const text = view.terminal.text();
  view.shifted = false;
  show($("log-note"), view.cut ? `Earlier output: stoker logs ${view.id} --attempt ${view.attempt}\n` : !text && "No output.");
  setText(logText, text);
  if (following) log.scrollTop = log.scrollHeight;
}

async function follow(view, attempt) {
  if (view.attempt !== attempt) Object.assign(view, { attempt, next: null, ended: false });
  if (!view.ended) {
    const piece = await get(path`tasks/${view.id}/log`, { attempt, offset: view.next ?? -TAIL });
    if (view !== open) return;
    if (piece.offset !== view.next) Object.assign(view, { terminal: new Terminal(), cut: piece.offset > 0, shifted: logText.length > 0 });
    view.terminal.write(piece.text);
    if (view.terminal.keepLast(MOST_KEPT)) Object.assign(view, { cut: true, shifted: true });
    // A task may write faster than anyone reads, and then the page goes straight to the end.
    Object.assign(view, { next: piece.size - piece.next > MOST_KEPT ? null : piece.next, ended: piece.ended });
  }
  showLog(view);
}

const refresh = watch(700, async () => {
  const view = open;
  if (!view) return;
  try {
    const task = await get(path`tasks/${view.id}`, { attempt: view.wanted });
    if (view !== open) return;
    Object.assign(view, { task, answered: true, seenAt: now() });
    showFacts();
    if (task.attempt) await follow(view, task.attempt.number);
    else show($("log-note"), "It has not run.");
  } catch (error) {
    if (view !== open) return;
    view.answered = false;
    if (view.task) showFacts();
    if (error.status !== 404) throw error;
    show($("log-note"), `${error.message}\n`);
  }
});

/** Without the token the panel gives way to the page's request for it, and stays in the address. */
function followAddress() {
  const [id, wanted] = [link() === "locked" ? null : field("task"), numberField("attempt")];
  if (!id) {
    open = null;
    $("task").close();
  } else if (id !== open?.id || wanted !== open.wanted) {
    if (id !== open?.id) [$("task-actions"), $("task-facts")].forEach((part) => show(part));
    open = { id, wanted };
    show($("task-title"), `Task ${id}`);
    show($("log-note"));
    logText.data = "";
    if (!$("task").open) $("task").showModal();
    refresh();
  } else if (open.task) {
    showFacts();
  }
}

onAddress(followAddress);
onLink(followAddress);
followAddress();

$("task-close").onclick = () => openTask(null);

$("task").onclose = () => {
  if (open && !$("task").open) openTask(null);
};

// A selection that is dragged out of the panel ends in a click on the backdrop, so only the press counts.
$("task").onpointerdown = (event) => {
  if (event.target === $("task") && event.offsetX < 0) openTask(null);
};
