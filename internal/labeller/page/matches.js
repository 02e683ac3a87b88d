// The chosen class's matches: a screen of its own, or a strip beside a photo.

import { get, iou, keyOf } from "./api.js";
import { app, nextPhoto, photoLink, refresher } from "./app.js";
import { card } from "./card.js";
import { drawAbout, swatch } from "./classes.js";
import { button, clamp, count, h, refill, tabs } from "./dom.js";
import { askName } from "./naming.js";
import { act, saving } from "./saving.js";

/** @typedef {import("./api.js").Match} Match @typedef {import("./card.js").Answer} Answer */
/** @typedef {{match: Match, element: HTMLElement, selected: boolean}} Item */

const lists = { best: "Best first", doubt: "In doubt", accepted: "Accepted", rejected: "Rejected" };
/** @type {Record<string, Answer | undefined>} */
const answerKeys = { y: "yes", n: "no", r: "other" };
let lastShown = "best";

/** @param {Match} a @param {Match} b */
const alike = (a, b) => a.photo === b.photo && iou(a.mark.box, b.mark.box) > 0.5;

/** @param {Match} match @param {Answer} answer @param {string} other its class @returns {import("./api.js").Edit[]} */
function edits({ photo, mark, score }, answer, other) {
  const before = score > 0 ? undefined : mark;
  if (answer !== "other") return [{ photo, before, after: { ...mark, rejected: answer === "no" } }];
  const renamed = { photo, before, after: { ...mark, class: other, rejected: false } };
  return before || other === mark.class ? [renamed] : [renamed, { photo, after: { ...mark, rejected: true } }];
}

/** @param {boolean} strip @returns {import("./app.js").View} */
export function matchesView(strip) {
  const name = app.chosen, step = strip ? 12 : 60;
  const bar = h("div", { className: "bar" }), grid = h("div", { className: "cards" }), foot = h("div", { className: "empty" });
  const element = h("div", { className: strip ? "strip" : "page" }, bar, grid, foot);
  /** @type {Item[]} */
  let items = [];
  /** @type {import("./api.js").Matches | undefined} */
  let reply;
  let show = strip ? "best" : lastShown, wanted = step, cursor = 0, engaged = false, failed = "";

  // The cards that the user is looking at keep their places, so that no answer lands on another.
  function held() {
    const hovered = items.findIndex((item) => item.element.matches(":hover"));
    return Math.max(engaged ? cursor + 2 : 0, hovered + 1, items.findLastIndex((item) => item.selected) + 1);
  }

  /** @param {Match} match */
  function isWaiting({ photo, mark }) {
    return saving.actions().some((action) => action.changes?.some((edit) => edit.photo === photo && edit.after && iou(edit.after.box, mark.box) > 0.5));
  }

  /** @param {Match} match @returns {Item} */
  function itemOf(match) {
    const old = items.find((item) => item.match.photo === match.photo && keyOf(item.match.mark) === keyOf(match.mark) && Math.abs(item.match.score - match.score) < 0.005);
    /** @type {Item} */
    const item = old ?? { match, selected: false, element: card(match, show, (given) => answer([item], given), (event) => select(item, event.shiftKey)) };
    return item;
  }

  const refresh = refresher(async () => ({ asked: show, got: name ? await get("matches", { class: name, show, count: wanted }) : undefined }), ({ asked, got }) => {
    if (asked !== show || !element.isConnected) return;
    const kept = items.slice(0, held());
    const fresh = (got?.matches ?? []).filter((match) => !isWaiting(match) && !kept.some((item) => alike(item.match, match)));
    items = [...kept, ...fresh.map(itemOf)];
    reply = got;
    failed = "";
    drawAbout(got);
    draw();
  }, (error) => {
    failed = error.message;
    draw();
  });

  /** @param {Item[]} answered @param {Answer} given */
  async function answer(answered, given) {
    const other = given === "other" && answered.length > 0 ? await askName(answered.length > 1 ? "What are these?" : "What is this?") : name;
    if (!other || answered.length === 0) return;
    engaged = true;
    cursor -= items.slice(0, cursor).filter((item) => answered.includes(item)).length;
    items = items.filter((item) => !answered.includes(item));
    act({ changes: answered.flatMap((item) => edits(item.match, given, other)) });
  }

  /** @param {Item} item @param {boolean} run */
  function select(item, run) {
    const at = items.indexOf(item);
    if (run) for (const other of items.slice(Math.min(cursor, at), Math.max(cursor, at) + 1)) other.selected = true;
    else item.selected = !item.selected;
    cursor = at;
    draw();
  }

  /** @param {boolean} selected */
  function selectAll(selected) {
    for (const item of items) item.selected = selected;
    draw();
  }

  const selection = () => items.filter((item) => item.selected);

  /** @param {string} value */
  function list(value) {
    show = lastShown = value;
    [items, reply, cursor, engaged, wanted] = [[], undefined, 0, false, step];
    draw();
    void refresh();
  }

  function drawBar() {
    const n = selection().length;
    refill(bar, [show, n, items.length > 0, app.state.classes.map((c) => c.id)], () => !name ? [] : [
      h("h1", {}, swatch(name), strip ? "Matches" : name),
      strip ? n === 0 && h("a", { href: "#matches", id: "all-matches" }, "See all") : tabs(lists, show, list),
      n > 0 && h("div", { className: "pager" },
        show !== "accepted" && button(`✓ Yes to ${n}`, () => answer(selection(), "yes"), { className: "yes", id: "yes-to-all" }),
        show !== "rejected" && button(`✕ No to ${n}`, () => answer(selection(), "no"), { className: "no" }),
        button("Another class", () => answer(selection(), "other")), button("Clear", () => selectAll(false))),
      n === 0 && !strip && items.length > 0 && h("div", { className: "pager" },
        h("span", {}, h("kbd", {}, "Y"), " yes ", h("kbd", {}, "N"), " no ", h("kbd", {}, "Enter"), " open"), button("Select all", () => selectAll(true), { title: "A" })),
    ]);
  }

  /** Says why there are no cards. */
  function nothing() {
    const { progress, doing, failure, classes } = app.state;
    if (!name) return "Draw a box around an object and name it. Its matches in the whole folder appear here.";
    if (failed) return failed;
    if (show === "accepted" || show === "rejected") return reply ? `Nothing has been ${show} yet.` : "";
    if (failure) return "There are no matches without the model. You can still draw boxes.";
    if (doing) return `${doing}. You can draw boxes meanwhile.`;
    if (!reply || reply.behind || app.state.learning) return "Learning…";
    if (!reply.known && !classes.find((c) => c.name === name)?.boxes) return `Draw a box around one ${name} to see its matches.`;
    if (progress.prepared + progress.unreadable < progress.photos) return `Searching: ${count(progress.prepared, "photo")} so far.`;
    return "No more matches. Look through the photos for any that it has missed.";
  }

  function draw() {
    cursor = clamp(cursor, 0, Math.max(items.length - 1, 0));
    items.forEach((item, i) => {
      item.element.classList.toggle("cursor", !strip && i === cursor);
      item.element.classList.toggle("selected", item.selected);
      /** @type {HTMLInputElement} */ (item.element.querySelector("input")).checked = item.selected;
    });
    if (grid.children.length !== items.length || items.some((item, i) => grid.children[i] !== item.element)) grid.replaceChildren(...items.map((item) => item.element));
    drawBar();
    const text = items.length ? "" : nothing(), more = !strip && wanted < Math.min(reply?.total ?? 0, 600);
    refill(foot, [text, more], () => [
      text !== "" && h("p", {}, text),
      text !== "" && !strip && button("Open a photo", nextPhoto),
      more && button("Show more", () => ((wanted += step), refresh())),
    ]);
  }

  /** @param {KeyboardEvent} event */
  function key({ key, shiftKey }) {
    const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length, item = items[cursor];
    const move = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[key], given = answerKeys[key.toLowerCase()];
    if (!item) return false;
    if (move) {
      [cursor, engaged] = [cursor + move, true];
      draw();
      items[cursor].element.scrollIntoView({ block: "nearest" });
    } else if (given) void answer(selection().length ? selection() : [item], given);
    else if (key.toLowerCase() === "s") select(item, shiftKey);
    else if (key === "a" || key === "Escape") selectAll(key === "a");
    else if (key === "Enter") location.hash = photoLink(item.match.photo, item.match.mark);
    else return false;
    return true;
  }

  return {
    element, refresh, draw, key,
    // After a step that was no answer here, such as an undo, the held cards may be wrong.
    saved(action) {
      if (!action.changes || strip) engaged = false;
    },
  };
}
