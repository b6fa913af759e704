import { call, change, refreshAll } from "./api.js";
import { $, badge, button, el, show, toast } from "./dom.js";
import { count, moment, percent, size } from "./format.js";

const party = ({ user, purpose, urgent }) => `${user}${purpose ? `: ${purpose}` : ""}${urgent ? " (urgent)" : ""}`;

const isReservation = (holder) => holder.kind === "reservation";

/** A fault and a reservation are written out in full. Of tasks and outsiders, of which there may be many, only the first is. */
function occupants(gpu) {
  const inFull = [gpu.fault, ...gpu.holders.filter(isReservation).map((holder) => `${party(holder)}, until ${moment(Date.parse(holder.until))}`)].filter(Boolean);
  const others = [
    ...gpu.holders.filter((holder) => !isReservation(holder)).map(party),
    ...gpu.outsiders.map((process) => `${process.user ?? "someone"}: ${process.name ?? `pid ${process.pid}`}`),
  ];
  const unnamed = others.length - (inFull.length ? 0 : 1);
  return [
    inFull.length ? el("span.whole", null, inFull.join("\n")) : el(others.length ? "span.clip" : "span.clip.quiet", { title: others.join("\n") }, others[0] ?? gpu.model),
    unnamed > 0 && el("span.quiet", { title: others.join("\n") }, `+${unnamed}`),
  ];
}

/** Without a reading, a device can only be called held. */
export const isIdle = (gpu) => gpu.holders.length > 0 && gpu.utilisation != null && gpu.utilisation < 5;

const meter = (share, text, title) =>
  el("span.meter", { title }, el("span", null, text), el("span.bar", null, el("i", { style: `width: ${Math.round(share || 0)}%` })));

function gpuRow(gpu, machine, user, withSms) {
  const mine = machine.local && gpu.holders.some((holder) => isReservation(holder) && holder.user === user);
  const release = () => change("DELETE", "reservations", { gpus: gpu.id }, ({ gpus }) => `Released ${gpus}.`);
  return el("li.gpu", { "data-gpu": gpu.id },
    el("strong.clip", { title: [gpu.id, gpu.model].filter(Boolean).join(": ") }, gpu.id),
    badge(machine.silent ? "unknown" : gpu.state),
    el("span.who", null,
      occupants(gpu),
      !machine.silent && gpu.state === "held" && isIdle(gpu) && el("span.idle", { title: "Held, but not computing" }, "idle"),
      mine && button("button.small", "Release", release)),
    meter(gpu.utilisation, percent(gpu.utilisation), "Utilisation"),
    withSms && meter(gpu.busy_sms, percent(gpu.busy_sms), "Busy SMs"),
    meter((100 * gpu.memory_used) / gpu.memory_total, size(gpu.memory_used), `Memory, of ${size(gpu.memory_total)}`));
}

export function showBoard(machines, user) {
  const withSms = machines.some((machine) => machine.gpus.some((gpu) => gpu.busy_sms != null));
  $("gpus").classList.toggle("with-sms", withSms);
  const rows = machines.flatMap((machine) => [
    machines.length > 1 && machine.gpus.length > 0 && el("li.heading", null, machine.host, machine.silent && " (silent)"),
    ...machine.gpus.map((gpu) => gpuRow(gpu, machine, user, withSms)),
  ]).filter(Boolean);
  const legend = el("li.legend", null, ["util.", "SMs", "mem."].map((name) => el("span", null, name)));
  show($("gpus"), withSms && legend, rows.length ? rows : el("li.empty", null, "No GPU was found, and nobody holds a device."));
  const waiters = machines.flatMap((machine) => machine.waiters ?? []);
  show($("waiters"),
    waiters.length > 0 && el("li.heading", null, "In line"),
    waiters.map((waiter) => el("li.waiter", null,
      el("span.clip", null, party(waiter)),
      el("span.quiet.end", null, `wants ${count(waiter.gpus, "GPU")}, since ${moment(Date.parse(waiter.since))}`))));
}

$("reserve").onclick = () => {
  show($("reservation-error"));
  $("reservation").showModal();
};

$("reservation-back").onclick = () => $("reservation").close();

$("reservation").onsubmit = async (event) => {
  event.preventDefault();
  const { unit, ...fields } = Object.fromEntries([...new FormData(event.target)].filter(([, value]) => value.trim()));
  event.submitter.disabled = true;
  try {
    const { gpus, until } = await call("POST", "reservations", { body: { ...fields, for: Number(fields.for) + unit } });
    $("reservation").close();
    toast(`Reserved ${gpus} until ${moment(Date.parse(until))}.`);
    refreshAll();
  } catch (error) {
    show($("reservation-error"), error.message);
  }
  event.submitter.disabled = false;
};
