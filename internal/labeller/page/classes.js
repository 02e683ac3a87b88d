// The side bar: the classes, and what is known of the chosen one.

import { app, choose, classNames, colour } from "./app.js";
import { button, count, fill, h, part, percent, refill, toast } from "./dom.js";
import { askName } from "./naming.js";
import { act } from "./saving.js";

/** @param {string} name */
export function swatch(name) {
  const element = h("i", { className: "swatch" });
  element.style.background = colour(name);
  return element;
}

/** @param {(name: string) => void} pick */
export function drawClasses(pick) {
  const { classes, done, progress, known } = app.state;
  refill(part("#classes"), [classes, done, progress.photos, known, app.chosen], () => [
    h("h2", {}, "Classes"),
    classes.length === 0 && h("p", { className: "quiet" }, "None yet. The first box that you draw makes one."),
    ...classes.map((c, i) => {
      const row = button("", () => pick(c.name), { className: "class", ariaPressed: String(c.name === app.chosen), title: `${c.name}: ${count(c.boxes, "box")}` });
      fill(row, swatch(c.name), h("span", {}, c.name), h("small", {}, c.boxes.toLocaleString("en")), i < 9 && h("kbd", {}, String(i + 1)));
      return row;
    }),
    button("+ New class", addClass, { className: "plain", id: "add-class" }),
    h("p", { className: "quiet" }, `${done.toLocaleString("en")} of ${count(progress.photos, "photo")} done`),
  ]);
}

async function addClass() {
  const known = app.state.known?.length;
  const name = await askName("A new class", "", known ? `The model knows ${count(known, "class")}, which it finds without a box. Any other needs one.` : "");
  if (!name) return;
  act({ add_class: name });
  choose(name);
  if (app.state.known?.includes(name)) location.hash = "#matches";
}

/** @param {string} from */
async function rename(from) {
  const to = await askName(`Rename or merge ${from}`, from, "Give the name of another class to merge the two.");
  if (!to || to === from) return;
  if (classNames().includes(to)) toast(`Merged ${from} into ${to}. Ctrl+Z takes that back.`);
  act({ rename: { from, to } });
  choose(to);
}

/** @param {string} from */
function remove(from) {
  act({ rename: { from, to: "" } });
  toast(`Deleted ${from} and its boxes. Ctrl+Z takes that back.`);
}

/** @param {string} title @param {import("./api.js").Share} share @param {string} counted @param {string} missing */
function figure(title, share, counted, missing) {
  const few = share.of < 5;
  return h("div", { className: "figure" }, h("span", {}, title), h("b", {}, few ? "not known" : `${Math.round(100 * share.low)}–${percent(share.high)}`),
    h("small", {}, few ? missing : `${share.right} of ${counted}`));
}

/** @param {import("./api.js").Matches} reply */
function kinship({ siblings = [], known }) {
  const some = new Intl.ListFormat("en").format(siblings.length > 6 ? [...siblings.slice(0, 5), `${siblings.length - 5} more`] : siblings);
  if (known) return `The model knew this class already${some ? `, in a group with ${some}` : ""}.`;
  return some ? `Borrows from ${some}.` : "Stands alone in the tree, and borrows from no class.";
}

/** @param {number} unfound @param {boolean} whole */
function unfoundFigure(unfound, whole) {
  const rounded = Number(Math.round(unfound).toPrecision(2));
  return h("div", { className: "figure" }, h("span", {}, "Still unfound"), h("b", {}, rounded ? `about ${rounded.toLocaleString("en")}` : "few, if any"),
    h("small", {}, `the model's own guess${whole ? "" : ", in the photos prepared so far"}`));
}

/** @param {import("./api.js").Matches} [reply] of the chosen class */
export function drawAbout(reply) {
  const c = app.state.classes.find((other) => other.name === app.chosen);
  const { photos, prepared, unreadable } = app.state.progress;
  const whole = prepared + unreadable === photos, q = reply && (c?.boxes || reply.known) ? reply.quality : undefined;
  refill(part("#about"), [c, whole, reply?.siblings, q && [q.precision, q.recall, Math.round(q.unfound)]], () => !c ? [] : [
    h("h2", {}, swatch(c.name), c.name),
    ...(reply && q ? [
      h("p", { id: "kin" }, kinship(reply)),
      unfoundFigure(q.unfound, whole),
      figure("Right when sure", q.precision, `the last ${q.precision.of} matches over 50% that you answered`, "answer five matches that score over 50%"),
      figure("Objects it finds", q.recall, `the last ${q.recall.of} in photos that are done`, "mark photos as done that hold five of these"),
      h("p", { className: "quiet" }, "Both are measured on photos that it had not yet learned from."),
    ] : []),
    c.unchecked > 0 && h("p", {}, `Before this class, ${count(c.unchecked, "photo")} had been marked done. `,
      button("No box of it is missing there", () => act({ complete: c.name }), { id: "complete" })),
    h("p", { className: "tools" }, button("Rename or merge", () => rename(c.name), { id: "rename" }), button("Delete", () => remove(c.name), { id: "delete" })),
  ]);
}
