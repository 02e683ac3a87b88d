// The user's steps go to the server one at a time and in order. One that cannot be saved is tried
// again until it can, and the page meanwhile shows it as if it had been.

import { failure, post } from "./api.js";
import { toast } from "./dom.js";

/** @typedef {{action?: import("./api.js").Action, send: () => Promise<void>}} Step */

/** @type {Step[]} */
const queue = [];
/** @type {{undo: string[], redo: string[]}} */
const history = { undo: [], redo: [] };

/** Fires "queued" when the queue or the trouble changes, and "saved" when a step has left the queue. */
export const events = new EventTarget();

export const saving = {
  /** Why the first in the queue is not saved, or "". */
  trouble: "",
  /** Counts the steps that have left the queue. A reply that was asked for under another count may be out of date. */
  finished: 0,
  waiting: () => queue.length,
  actions: () => queue.flatMap((step) => step.action ?? []),
  /** @param {"undo" | "redo"} which */
  can: (which) => history[which].length > 0 || (which === "undo" && queue.some((step) => step.action)),
};

/** @param {Step} step */
async function enqueue(step) {
  const idle = queue.push(step) === 1;
  events.dispatchEvent(new Event("queued"));
  while (idle && queue.length) {
    const error = await queue[0].send().catch(failure);
    if (error && (error.status === 0 || error.status >= 500)) {
      saving.trouble = error.message;
      events.dispatchEvent(new Event("queued"));
      await new Promise((resolve) => setTimeout(resolve, 1500));
      continue;
    }
    if (error) toast(error.message);
    const finished = queue.shift();
    saving.trouble = "";
    saving.finished++;
    events.dispatchEvent(new CustomEvent("saved", { detail: error ? undefined : finished?.action }));
  }
}

/** @param {import("./api.js").Action} action */
export function act(action) {
  void enqueue({
    action,
    async send() {
      history.undo.push((await post("do", action)).step);
      history.redo = [];
    },
  });
}

/** Takes back this tab's last step, or its last undo. @param {"undo" | "redo"} which */
export function revert(which) {
  /** @type {string | undefined} */
  let step;
  void enqueue({
    async send() {
      step ??= history[which].pop();
      if (step) history[which === "undo" ? "redo" : "undo"].push((await post("undo", { step })).step);
    },
  });
}

addEventListener("beforeunload", (event) => {
  if (queue.length) event.preventDefault();
});
