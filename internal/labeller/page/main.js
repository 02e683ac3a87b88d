// The frame around the screens: the address, the head bar, the keys, and asking the server what is new.

import { get } from "./api.js";
import { app, choose, classNames, nextPhoto, refresher } from "./app.js";
import { drawAbout, drawClasses } from "./classes.js";
import { exportDialog, keysDialog } from "./dialogs.js";
import { count, fill, h, part, refill } from "./dom.js";
import { editorView } from "./editor.js";
import { matchesView } from "./matches.js";
import { photosView } from "./photos.js";
import { events, revert, saving } from "./saving.js";

/** @type {import("./app.js").View} */
let view;
/** @type {ReturnType<typeof editorView> | undefined} */
let editor;
let screen = "", unreachable = "", refreshed = { version: "", at: 0 };

function route() {
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)$/) ?? [];
  const parameters = new URLSearchParams(query), mark = parameters.get("mark");
  screen = path === "photo" || path === "matches" ? path : "photos";
  editor = screen === "photo" ? editorView(parameters.get("name") ?? "", mark ? { mark: JSON.parse(mark), score: 0 } : undefined) : undefined;
  view = editor ?? (screen === "matches" ? matchesView(false) : photosView());
  fill(part("main"), view.element);
  for (const name of ["photos", "matches"]) part(`#to-${name}`).ariaCurrent = name === screen ? "page" : null;
  drawAbout();
  draw();
  view.refresh();
}

/** @param {string} name */
function pick(name) {
  choose(name);
  if (screen === "photos") location.hash = "#matches";
}

/** @param {number} seconds */
function timeLeft(seconds) {
  if (seconds < 60) return `${Math.ceil(seconds / 5) * 5} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function drawProgress() {
  const { progress: { photos, prepared, unreadable, seconds_left: left }, doing, failure, learning } = app.state;
  const bar = /** @type {HTMLProgressElement} */ (part("#progress progress")), readable = photos - unreadable;
  const preparing = prepared < readable && !failure && !doing;
  bar.hidden = !preparing;
  bar.value = prepared / Math.max(readable, 1);
  part("#progress span").textContent = doing || (preparing
    ? `Preparing ${prepared.toLocaleString("en")} of ${count(readable, "photo")}${left ? `, ${timeLeft(left)} left` : ""}`
    : learning ? "Learning…" : failure ? "" : `${count(prepared, "photo")} ready`);
}

function draw() {
  const waiting = saving.waiting(), { folder, failure, labels } = app.state;
  document.title = `${folder} · hdet label`;
  part("#folder").textContent = folder;
  Object.assign(part("#saved"), { textContent: saving.trouble ? "Not saved" : waiting ? "Saving…" : "Saved", className: saving.trouble ? "wrong" : "quiet", title: labels });
  part("#undo").toggleAttribute("disabled", !saving.can("undo"));
  part("#redo").toggleAttribute("disabled", !saving.can("redo"));
  const alerts = [
    unreachable && `${unreachable}. If it has stopped, start it again with --listen ${location.host}, and this page carries on.`,
    saving.trouble && `${count(waiting, "step")} waiting, ${saving.trouble}. Keep this page open: it saves as soon as it can.`,
    failure,
  ].filter(Boolean);
  refill(part("#alerts"), alerts, () => alerts.map((text) => h("p", {}, text.replace(/^the/, "The"))));
  drawProgress();
  drawClasses(pick);
  view.draw();
}

// A step shows at once, and more prepared photos every other second.
const poll = refresher(() => get("state"), (state) => {
  const acted = state.actions !== app.state.actions || state.learning !== app.state.learning;
  [app.state, unreachable] = [state, ""];
  if (!classNames().includes(app.chosen)) choose(classNames()[0] ?? "");
  draw();
  if (state.version !== refreshed.version && (acted || performance.now() > refreshed.at + 1500)) {
    refreshed = { version: state.version, at: performance.now() };
    view.refresh();
  }
}, (error) => {
  unreachable = error.message;
  draw();
});

/** @type {Record<string, (() => unknown) | undefined>} */
const keys = { g: () => (location.hash = "#photos"), m: () => (location.hash = "#matches"), " ": nextPhoto, e: exportDialog, "?": keysDialog };

/** Reports whether it has used a key. @param {KeyboardEvent} event */
function press(event) {
  const key = event.key.toLowerCase(), target = /** @type {HTMLElement} */ (event.target), numbered = app.state.classes[Number(event.key || NaN) - 1];
  if (document.querySelector("dialog[open]") || event.altKey || target.matches("input[type=search]")) return false;
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" && key !== "y") return false;
    revert(key === "y" || event.shiftKey ? "redo" : "undo");
  } else if ((key === " " || key === "enter") && target.matches("main a:focus-visible, button:focus-visible")) return false;
  else if (key.startsWith("arrow") && target.matches("input[type=range]")) return false;
  else if (numbered) {
    editor?.rename(numbered.name);
    pick(numbered.name);
  } else if (keys[key]) keys[key]();
  else return view.key(event);
  return true;
}

addEventListener("keydown", (event) => press(event) && event.preventDefault());
addEventListener("hashchange", route);
app.events.addEventListener("chosen", () => {
  drawAbout();
  if (screen === "matches") return route();
  editor?.showMatches();
  draw();
});
events.addEventListener("queued", draw);
events.addEventListener("saved", (event) => {
  view.saved?.(/** @type {CustomEvent<import("./api.js").Action | null>} */ (event).detail ?? {});
  view.refresh();
  void poll();
});
for (const [id, action] of Object.entries({ "to-next": nextPhoto, undo: () => revert("undo"), redo: () => revert("redo"), export: exportDialog, help: keysDialog })) {
  part(`#${id}`).onclick = (event) => {
    if (event.detail) part(`#${id}`).blur();
    void action();
  };
}
route();
void poll();
setInterval(() => document.hidden || poll(), 700);
