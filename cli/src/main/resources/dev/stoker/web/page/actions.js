import { change, path } from "./api.js";
import { ask, button } from "./dom.js";
import { count } from "./format.js";

/** The buttons that make sense for a job or a task. `kind` is "job" or "task". */
export function actions(kind, id, { name, cancels, retries }) {
  const post = (verb, describe) => change("POST", path`${kind}s/${id}/${verb}`, null, ({ tasks }) => describe(count(tasks, "task")));
  const cancel = async () => {
    if (await ask(`Cancel ${kind} ${id}?`, name, `Cancel ${kind}`)) post("cancel", (tasks) => `Cancelling ${tasks}.`);
  };
  return [
    retries && button("button.small", "Retry", () => post("retry", (tasks) => `Queued ${tasks} again.`)),
    cancels && button("button.small", "Cancel", cancel),
  ];
}
