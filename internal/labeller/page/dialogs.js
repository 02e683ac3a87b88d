// The dialogs for exporting, and of the keys.

import { failure, request } from "./api.js";
import { app } from "./app.js";
import { button, count, dialog, fill, h } from "./dom.js";

/** Has the browser save an export, and returns a line on it and on each loss. @param {import("./api.js").Query} query @param {string} ending */
async function download(query, ending) {
  const response = await request("export", query);
  const link = h("a", { href: URL.createObjectURL(await response.blob()), download: app.state.folder + ending });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return [`Downloaded ${link.download}.`, ...decodeURIComponent(response.headers.get("Hdet-Losses") ?? "").split("\n").filter(Boolean)];
}

export function exportDialog() {
  const unfinished = h("input", { type: "checkbox", id: "unfinished" }), pictures = h("input", { type: "checkbox", checked: true });
  const outcome = h("div", { id: "outcome", role: "status" });
  /** @param {string} format @param {string} label @param {string} ending */
  const offer = (format, label, ending) => button(label, async () => {
    fill(outcome, h("p", {}, "Working…"));
    try {
      const lines = await download({ format, unfinished: unfinished.checked ? 1 : "", pictures: pictures.checked ? 1 : "" }, ending);
      fill(outcome, ...lines.map((line) => h("p", {}, line)));
    } catch (error) {
      fill(outcome, h("p", { className: "wrong" }, `Nothing was exported: ${failure(error).message}.`));
    }
  }, { id: `export-${format}`, className: format === "model" ? "primary" : "" });
  const box = dialog("Export",
    h("h3", {}, "The model"),
    h("p", {}, "It has learned from all your answers. Run it with ", h("code", {}, `hdet detect --model ${app.state.folder}.hdet PHOTOS`)),
    h("p", {}, offer("model", "Download the model", ".hdet")),
    h("h3", {}, "The labels"),
    h("p", {}, "They are always saved, for ", h("code", {}, "hdet train"), ", in ", h("code", {}, app.state.labels)),
    h("p", {}, `For other tools, take the ${count(app.state.done, "photo")} marked done:`),
    h("p", { className: "tools" }, offer("coco", "COCO", "-coco.json"), offer("yolo", "YOLO", "-yolo.zip"), offer("voc", "PASCAL VOC", "-voc.zip")),
    h("label", {}, pictures, "With copies of the photos, for YOLO and VOC"),
    h("label", {}, unfinished, "Also unfinished photos that have a box. Other tools will take their missing objects for background."),
    outcome, h("footer", {}, button("Close", () => box.close())));
}

const keys = {
  Anywhere: [
    ["G", "all photos"], ["M", "the class's matches"], ["Space", "the photo that would teach most"], ["1 to 9", "choose a class, and give it to the selected box"],
    ["Ctrl+Z", "undo"], ["Ctrl+Shift+Z", "redo"], ["E", "export"],
  ],
  "Among matches": [
    ["Y, N", "yes, no"], ["R", "it is of another class"], ["Arrows", "move on"], ["S, A, Esc", "select one, all, none"], ["Shift-click", "select all up to here"], ["Enter", "open its photo"],
  ],
  "In a photo": [
    ["Drag", "draw a box, or move or resize the selected one"], ["Click", "select a box"], ["Comma, dot", "select the box before, or after"], ["Y, N", "answer a proposal, and select the next"],
    ["A", "accept all proposals shown"], ["R, Delete", "rename, delete"], ["Arrows", "move the box, or with Shift resize it"], ["D", "mark as done, and go on"],
    ["Wheel, + −, F", "zoom, fit"], ["Shift-drag", "pan; also the right or middle button"], ["H", "hide the boxes"], ["PgUp, PgDn", "the photo before, or after"],
  ],
};

export function keysDialog() {
  const sections = Object.entries(keys).map(([title, rows]) =>
    h("section", {}, h("h3", {}, title), h("dl", {}, ...rows.flatMap(([key, meaning]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, meaning)]))));
  const box = dialog("Keys", h("div", { className: "keys" }, ...sections), h("footer", {}, button("Close", () => box.close())));
  box.classList.add("wide");
}
