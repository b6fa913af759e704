import { change, path } from "./api.js";
import { ask, button } from "./dom.js";
import { count, FAILURES, number, RETRIABLE, spelt, total, UNSETTLED } from "./format.js";

/** The buttons that make sense for a job or a task. `kind` is "job" or "task", and `counts` are of its tasks by state. */
export function actions(kind, id, name, counts) {
  const post = (verb, query, describe) => change("POST", path`${kind}s/${id}/${verb}`, query, ({ tasks }) => describe(count(tasks, "task")));
  const [failed, retriable] = [total(counts, FAILURES), total(counts, RETRIABLE)];
  const cancel = async () => {
    if (await ask(`Cancel ${kind} ${id}?`, name, { yes: `Cancel ${kind}` })) post("cancel", null, (tasks) => `Cancelling ${tasks}.`);
  };
  const retry = async () => {
    const which = RETRIABLE.filter((state) => counts[state]).map((state) => `${number(counts[state])} ${spelt(state)}`);
    const mixed = failed > 0 && failed < retriable;
    const answer = await ask(`Retry ${kind} ${id}?`, `To run again: ${which.join(", ")}.\n${name}`,
      mixed ? { failed: `Only the ${number(failed)} failed`, yes: `All ${number(retriable)}` } : { yes: `Retry ${count(retriable, "task")}` });
    if (answer) post("retry", answer === "failed" ? { state: FAILURES } : null, (tasks) => `Queued ${tasks} again.`);
  };
  return [
    retriable > 0 && button("button.small", "Retry", retry),
    total(counts, UNSETTLED) > 0 && button("button.small", "Cancel", cancel),
  ];
}
