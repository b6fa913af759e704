// The totals at the top of the page, and the jobs that nothing works on.
import { get, watch } from "./api.js";
import { isIdle } from "./board.js";
import { $, el, show } from "./dom.js";
import { count, GIB, number, percent, size, UNKNOWN } from "./format.js";
import { report } from "./link.js";

const JOBS_NAMED = 5;

let machines = [];
let summary = null;

function tile(label, value, unit, remark) {
  return el("div.card.tile", null,
    el("span.quiet", null, label),
    el("strong", null, value, unit && el("small", null, ` ${unit}`)),
    el("span.quiet", null, remark));
}

export function showTiles(latest = machines) {
  machines = latest;
  const gpus = machines.filter((machine) => !machine.silent).flatMap((machine) => machine.gpus);
  const sum = (field) => gpus.reduce((sum, gpu) => sum + (gpu[field] ?? 0), 0);
  const known = (field) => gpus.filter((gpu) => gpu[field] != null).length;
  const inState = (name) => gpus.filter((gpu) => gpu.state === name).length;
  const idle = gpus.filter(isIdle).length;
  const sms = known("busy_sms") ? `SMs ${percent(sum("busy_sms") / known("busy_sms"))}` : null;
  const others = ["reserved", "faulty"].filter(inState).map((name) => `${inState(name)} ${name}`);
  show($("tiles"),
    tile("GPUs taken", number(gpus.length - inState("free") - inState("faulty") - inState("unknown")), `of ${gpus.length}`, [`${inState("free")} free`, ...others].join(", ")),
    known("utilisation")
      ? tile("Utilisation", percent(sum("utilisation") / known("utilisation")), sms, `${idle || "none"} held but idle`)
      : tile("Utilisation", UNKNOWN, null, "no readings"),
    known("memory_used")
      ? tile("Memory", `${Math.round(sum("memory_used") / GIB)}G`, `of ${size(sum("memory_total"))}`, known("power") ? `${number(Math.round(sum("power")))} W drawn` : "")
      : tile("Memory", UNKNOWN, null, "no readings"),
    summary
      ? tile("Tasks running", number(summary.running), null, `${number(summary.queued)} queued, ${number(summary.failed)} failed in all jobs`)
      : tile("Tasks running", UNKNOWN));
}

function waitsBecause(why, entries) {
  const named = entries.slice(0, JOBS_NAMED).map((entry) => entry.job).join(", ");
  const more = entries.length > JOBS_NAMED ? ` and ${entries.length - JOBS_NAMED} more` : "";
  return `${entries.length > 1 ? `Jobs ${named}${more} wait` : `Job ${named} waits`}: ${why}.`;
}

watch(2000, async () => {
  const earlier = new Set(summary?.unattended.map((entry) => entry.job));
  summary = await get("summary");
  // An agent that is just starting is no cause for alarm.
  const lasting = summary.unattended.filter((entry) => earlier.has(entry.job));
  report("agents",
    ...[...Map.groupBy(lasting, (entry) => entry.why)].slice(0, JOBS_NAMED).map(([why, entries]) => waitsBecause(why, entries)),
    summary.silent > 0 && `Silent agents have ${count(summary.silent, "task")} of yours, which may still run. Retrying a job runs those again too.`);
  showTiles();
});
