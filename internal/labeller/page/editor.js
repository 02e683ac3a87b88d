// The screen of one photo.

import { get, iou, keyOf } from "./api.js";
import { app, choose, classNames, colour, nextPhoto, noteSeen, photoLink, refresher } from "./app.js";
import { button, count, fill, h, percent, refill, toast } from "./dom.js";
import { handles, listenForDrags, shifted } from "./dragging.js";
import { matchesView } from "./matches.js";
import { askName } from "./naming.js";
import { act, saving } from "./saving.js";
import { Viewport } from "./viewport.js";

/** @typedef {import("./api.js").Mark} Mark @typedef {import("./api.js").OpenPhoto} OpenPhoto */
/** A box on the photo. Only a proposal has a score. @typedef {{mark: Mark, score?: number}} Shape */

// The least score of the proposals that are shown outlasts the screen.
let least = 0.5;

/** Returns a photo as it is after an action. @param {OpenPhoto} photo @param {import("./api.js").Action} action @returns {OpenPhoto} */
function applied(photo, { changes = [], checks = [] }) {
  let { marks, proposals } = photo;
  for (const { before, after } of changes.filter((edit) => edit.photo === photo.name)) {
    marks = marks.filter((mark) => ![before, after].some((other) => other && keyOf(other) === keyOf(mark))).concat(after ?? []);
    proposals = proposals.filter(({ mark }) => !after || iou(mark.box, after.box) < (after.class === mark.class ? 0.5 : after.rejected ? 2 : 0.6));
  }
  const done = checks.findLast((check) => check.photo === photo.name)?.done ?? photo.done;
  return { ...photo, marks, proposals: done ? [] : proposals, done };
}

/**
 * @param {string} name @param {Shape | undefined} selected
 * @returns {import("./app.js").View & {rename: (to: string) => void, showMatches: () => void}}
 */
export function editorView(name, selected) {
  const view = new Viewport(), top = h("div", { className: "bar" }), tools = h("div", { className: "tools" }), side = h("div", { className: "side" });
  const slider = h("input", { type: "range", min: "0.02", max: "1", step: "0.02", value: String(least), oninput: () => ((least = slider.valueAsNumber), draw()) });
  const shownFrom = h("span"), bottom = h("div", { className: "bar" }, tools, h("label", { className: "pager" }, shownFrom, slider));
  const element = h("div", { className: "editor" }, h("div", { className: "canvas" }, top, view.element, bottom), side);
  /** @type {OpenPhoto | undefined} */
  let saved;
  let strip = matchesView(true), hidden = false;
  side.append(strip.element);
  noteSeen(name);

  const current = () => saved && saving.actions().reduce(applied, saved);

  /** @returns {Shape[]} */
  function shapes() {
    const photo = current();
    const boxes = (photo?.marks ?? []).filter((mark) => !mark.rejected).map((mark) => ({ mark }));
    const all = [...boxes, ...(photo?.proposals ?? []).filter(({ score }) => score >= least)];
    // A selected proposal stays as it is, whatever the model learns meanwhile.
    const own = selected;
    return own?.score === undefined ? all : [...all.filter(({ mark }) => mark.class !== own.mark.class || iou(mark.box, own.mark.box) < 0.5), own];
  }

  const proposals = () => shapes().filter((shape) => shape.score !== undefined).sort((a, b) => Number(b.score) - Number(a.score));

  /** @param {Shape | undefined} shape */
  function select(shape) {
    selected = shape;
    draw();
  }

  /** Changes the selected box, or answers the selected proposal. @param {Partial<Mark>} [change] */
  function edit(change) {
    if (!selected) return;
    const { mark, score } = selected, after = change && { ...mark, ...change };
    selected = after && !after.rejected ? { mark: after } : undefined;
    act({ changes: [{ photo: name, before: score === undefined ? mark : undefined, after }] });
  }

  /** @param {boolean} yes */
  function answer(yes) {
    if (selected?.score === undefined) return yes ? select(proposals()[0]) : edit();
    edit({ rejected: !yes });
    select(proposals()[0]);
  }

  function acceptAll() {
    const changes = proposals().map(({ mark }) => ({ photo: name, after: mark }));
    selected = undefined;
    if (changes.length) act({ changes });
  }

  /** @param {string} to */
  const rename = (to) => void (to && (to !== selected?.mark.class || selected.score !== undefined) && edit({ class: to }));
  const askRename = async () => selected && rename(await askName("What is this?", selected.mark.class));

  function toggleDone() {
    const done = !current()?.done, left = proposals().length;
    if (classNames().length === 0) return toast("Draw a box first. A photo is done when all objects of your classes have boxes.");
    selected = undefined;
    act({ checks: [{ photo: name, classes: classNames(), done }] });
    if (done) toast(`Marked ${name} as done${left ? `, without its ${count(left, "open proposal")}` : ""}. Ctrl+Z takes that back.`);
    if (done) void nextPhoto();
  }

  /** @param {string | undefined} other */
  const open = (other) => other && (location.hash = photoLink(other));

  listenForDrags(view, {
    selected: () => selected?.mark.box,
    moved: (box) => edit({ box }),
    click(x, y, target) {
      const under = shapes().filter(({ mark: { box } }) => x >= box[0] && y >= box[1] && x <= box[0] + box[2] && y <= box[1] + box[3]);
      const tagged = shapes().find(({ mark }) => keyOf(mark) === target.dataset.key);
      select(tagged ?? under.sort((a, b) => a.mark.box[2] * a.mark.box[3] - b.mark.box[2] * b.mark.box[3])[0]);
    },
    async drawn(box) {
      const title = saved && !saved.failure ? await askName("What is this?", app.chosen) : "";
      if (!title) return;
      [selected, hidden] = [{ mark: { class: title, box } }, false];
      act({ changes: [{ photo: name, after: selected.mark }] });
      choose(title);
    },
  });

  /** @param {Shape} shape */
  function outline({ mark, score }) {
    const isSelected = selected !== undefined && keyOf(selected.mark) === keyOf(mark);
    const tag = h("span", {}, mark.class, score ? `? ${percent(score)}` : score === 0 ? "?" : "", mark.ignore || mark.crowd ? " (ignored)" : "");
    const box = h("div", { className: `box${score === undefined ? "" : " proposal"}${isSelected ? " selected" : ""}` }, tag);
    tag.dataset.key = keyOf(mark);
    for (const sides of isSelected ? handles : []) box.appendChild(h("i")).dataset.sides = sides;
    box.style.setProperty("--class", colour(mark.class));
    view.put(box, mark.box);
    return box;
  }

  function drawTools() {
    const n = proposals().length, isProposal = selected?.score !== undefined, hint = saved?.prepared || !app.chosen ? "" : " Proposals are on their way.";
    refill(tools, [n, !selected, isProposal, hint], () => [
      isProposal && button("✓ Yes", () => answer(true), { className: "yes", title: "Y" }),
      selected && button(isProposal ? "✕ No" : "Delete", () => answer(false), { className: "no", title: isProposal ? "N" : "Delete" }),
      selected && button("Rename", askRename, { title: "R" }),
      !selected && h("span", { className: "quiet" }, n ? "Click a dashed box to answer it." : `Drag to draw a box. Scroll to zoom, Shift-drag to pan.${hint}`),
      n > 0 && button(`Accept all (${n})`, acceptAll, { id: "accept-all", title: "A" }),
    ]);
    shownFrom.textContent = `Proposals from ${percent(least)}`;
  }

  function draw() {
    const photo = current();
    strip.draw();
    if (!photo) return;
    refill(top, [photo.place, photo.done, photo.after, app.state.progress.photos], () => [
      button("‹", () => open(photo.before), { disabled: !photo.before, title: "The photo before (Page Up)", ariaLabel: "The photo before" }),
      button("›", () => open(photo.after), { disabled: !photo.after, title: "The photo after (Page Down)", ariaLabel: "The photo after" }),
      h("b", { className: "name", title: name }, name), h("span", { className: "quiet" }, `${photo.place} of ${app.state.progress.photos}`),
      h("div", { className: "pager" },
        button("−", () => view.zoom(1 / 1.5), { title: "Zoom out (−)" }), button("Fit", () => view.fit(), { title: "F" }), button("+", () => view.zoom(1.5), { title: "Zoom in (+)" }),
        button(photo.done ? "✓ Done" : "Mark as done", toggleDone, {
          id: "done", className: photo.done ? "yes" : "primary", disabled: !!photo.failure, title: "Every object of your classes here has its box, and the rest is background (D)",
        })),
    ]);
    refill(view.boxes, [shapes(), selected, hidden, app.state.classes.map((c) => c.id)], () => (hidden ? [] : shapes().map(outline)));
    drawTools();
  }

  /** @param {string} why */
  const showFailure = (why) => fill(view.element, h("div", { className: "empty" }, h("h1", {}, `${name} cannot be read`), h("p", {}, why), h("p", {}, "Press Space for another photo.")));

  const refreshPhoto = refresher(() => get("photo", { name }), (photo) => {
    if (photo.failure) showFailure(photo.failure);
    else if (photo.version !== saved?.version) {
      fill(view.element, view.stage);
      view.open(photo);
    }
    saved = photo;
    const own = selected, now = current();
    if (own && now?.marks.some((mark) => keyOf(mark) === keyOf(own.mark) && !mark.rejected)) selected = { mark: own.mark };
    else if (own?.score === undefined || now?.done) selected = undefined;
    draw();
  }, (error) => error.status === 404 && showFailure(error.message));

  /** @param {KeyboardEvent} event */
  function key({ key, shiftKey }) {
    const arrow = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[key];
    /** @param {number} by */
    const cycle = (by) => select(shapes().at((shapes().findIndex(({ mark }) => selected && keyOf(mark) === keyOf(selected.mark)) + by) % shapes().length));
    /** @type {Record<string, (() => unknown) | undefined>} */
    const keys = {
      y: () => answer(true), n: () => selected?.score !== undefined && answer(false), delete: () => answer(false), backspace: () => answer(false),
      r: askRename, a: acceptAll, d: toggleDone, h: () => ((hidden = !hidden), draw()), escape: () => select(undefined), ".": () => cycle(1), ",": () => cycle(-1),
      f: () => view.fit(), "+": () => view.zoom(1.5), "=": () => view.zoom(1.5), "-": () => view.zoom(1 / 1.5),
      pageup: () => open(saved?.before), pagedown: () => open(saved?.after), arrowleft: () => open(saved?.before), arrowright: () => open(saved?.after),
    };
    const action = keys[key.toLowerCase()];
    if (arrow && selected) {
      const step = Math.max(2 / view.scale, 0.5), box = shifted(view, selected.mark.box, shiftKey ? "se" : "nsew", arrow[0] * step, arrow[1] * step);
      if (box[2] * box[3] > 0) edit({ box });
    } else if (action) action();
    else return false;
    return true;
  }

  return {
    element, draw, key, rename,
    refresh() {
      void refreshPhoto();
      strip.refresh();
    },
    saved(action) {
      saved &&= applied(saved, action);
      strip.saved?.(action);
    },
    showMatches() {
      fill(side, (strip = matchesView(true)).element);
      strip.draw();
      strip.refresh();
    },
  };
}
