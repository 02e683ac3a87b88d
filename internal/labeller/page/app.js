// What the screens share: the server's state, the chosen class, and the ways between screens.

import { encode, failure, get, post } from "./api.js";
import { toast } from "./dom.js";
import { saving } from "./saving.js";

/**
 * A screen. refresh asks the server again, and draw shows the steps that are waiting to be saved.
 * key reports whether it has used a key.
 * @typedef {{element: HTMLElement, refresh: () => void, draw: () => void, key: (event: KeyboardEvent) => boolean,
 *   saved?: (action: import("./api.js").Action) => void}} View
 */

export const app = {
  state: await get("state"),
  /** The class that new boxes get, and whose matches are shown, or "". */
  chosen: sessionStorage.getItem("class") ?? "",
  /** Fires "chosen". */
  events: new EventTarget(),
};

/** Returns the classes, with those that are waiting to be saved. */
export function classNames() {
  const waiting = saving.actions().flatMap((a) => [a.add_class, a.rename?.to, ...(a.changes ?? []).map((edit) => edit.after?.class)]);
  return [...new Set([...app.state.classes.map((c) => c.name), ...waiting.flatMap((name) => name || [])])];
}

/** @param {string} name */
export function choose(name) {
  if (app.chosen === name) return;
  sessionStorage.setItem("class", (app.chosen = name));
  app.events.dispatchEvent(new Event("chosen"));
}

/** @param {string} name */
export function colour(name) {
  const id = app.state.classes.find((c) => c.name === name)?.id ?? Math.max(0, ...app.state.classes.map((c) => c.id)) + 1;
  return `oklch(0.8 0.19 ${(id * 137.5 + 10) % 360})`;
}

/** @param {string} name @param {import("./api.js").Mark} [mark] to be selected there */
export const photoLink = (name, mark) => `#photo?${encode(mark ? { name, mark: JSON.stringify(mark) } : { name })}`;

/** @type {string[]} */
let seen = [];

/** Keeps a photo from being offered again soon. @param {string} name */
export function noteSeen(name) {
  seen = [...seen.slice(-500), name];
}

/** Opens the photo that would teach most. */
export async function nextPhoto() {
  try {
    let photo = await post("next", { names: seen });
    if (!photo.name && seen.length > 1) photo = await post("next", { names: (seen = seen.slice(-1)) });
    if (photo.name) location.hash = photoLink(photo.name);
    else toast("Every other photo is done. Export the labels and the model.");
  } catch (error) {
    toast(failure(error).message);
  }
}

/**
 * Returns a function that asks the server and shows the reply, with one question under way at a time.
 * A reply that a saved step has overtaken is dropped, and asked for again.
 * @template T @param {() => Promise<T>} ask @param {(reply: T) => void} show @param {(error: import("./api.js").Failure) => void} [fail]
 */
export function refresher(ask, show, fail) {
  let busy = false, wanted = false;
  return async () => {
    wanted = true;
    if (busy) return;
    busy = true;
    while (wanted) {
      wanted = false;
      const finished = saving.finished;
      await ask().then((reply) => (finished === saving.finished ? show(reply) : (wanted = true)), (error) => fail?.(failure(error))).catch(reportError);
    }
    busy = false;
  };
}
