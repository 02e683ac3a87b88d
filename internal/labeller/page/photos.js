// The screen of all photos.

import { get, pictureURL } from "./api.js";
import { app, nextPhoto, photoLink, refresher } from "./app.js";
import { button, count, h, refill, tabs } from "./dom.js";

const perPage = 48;
const filters = { all: "All", new: "Not started", started: "Started", done: "Done" };

// The place in the list outlasts the screen.
const query = { show: "all", search: "", from: 0, count: perPage };

function welcome() {
  return h("section", { className: "welcome" },
    h("h1", {}, "Draw one box, and see every such object in the folder"),
    h("ol", {},
      h("li", {}, h("b", {}, "Open a photo"), " below that shows what you are after."),
      h("li", {}, h("b", {}, "Drag a box"), " around one object, and name it."),
      h("li", {}, h("b", {}, "Say yes or no"), " to its matches. Each answer teaches the model.")));
}

/** @param {import("./api.js").Photo} photo */
function tile({ name, version, boxes, done, failure }) {
  if (failure) return h("div", { className: "tile broken", title: name }, h("div", {}, h("b", {}, "Cannot be read"), failure), h("span", {}, name));
  return h("a", { className: "tile", href: photoLink(name), title: name },
    h("img", { src: pictureURL(name, version, 360), alt: "", loading: "lazy" }),
    (done || boxes > 0) && h("em", { className: done ? "done" : "" }, `${done ? "✓ " : ""}${count(boxes, "box")}`),
    h("span", {}, name));
}

/** @returns {import("./app.js").View} */
export function photosView() {
  const top = h("div"), choices = h("div"), pager = h("div", { className: "pager" }), grid = h("div", { className: "grid" });
  const search = h("input", { type: "search", placeholder: "Search names", ariaLabel: "Search names", value: query.search, oninput: () => go({ search: search.value }) });
  const element = h("div", { className: "page" }, top, h("div", { className: "bar" }, choices, search, pager), grid);
  let total = 0, hurry = "1";

  /** @param {Partial<typeof query>} change */
  function go(change) {
    Object.assign(query, { from: 0 }, change);
    hurry = "1";
    element.scrollTop = 0;
    void refresh();
  }

  /** @param {number} pages */
  function turn(pages) {
    const from = query.from + pages * perPage;
    if (from >= 0 && from < total) go({ from });
  }

  const refresh = refresher(() => get("photos", { ...query, hurry }), (reply) => {
    const { classes, progress, notes = [], folder } = app.state;
    hurry = "";
    total = reply.total;
    if (query.from > 0 && query.from >= total) return go({});
    refill(top, [classes.length > 0, progress.photos > 0], () => [classes.length === 0 && progress.photos > 0 && welcome(), ...notes.map((note) => h("p", { className: "quiet" }, note))]);
    refill(choices, [query.show, progress.unreadable], () => [
      tabs(progress.unreadable ? { ...filters, unreadable: `Unreadable (${progress.unreadable})` } : filters, query.show, (show) => go({ show })),
    ]);
    refill(pager, [query.from, total], () => total <= perPage ? [count(total, "photo")] : [
      `${query.from + 1} to ${query.from + reply.photos.length} of ${total.toLocaleString("en")}`,
      button("‹", () => turn(-1), { disabled: query.from === 0, ariaLabel: "Earlier photos" }),
      button("›", () => turn(1), { disabled: query.from + perPage >= total, ariaLabel: "Later photos" }),
    ]);
    refill(grid, [reply.photos, progress.photos > 0], () => total > 0 ? reply.photos.map(tile) : [progress.photos > 0
      ? h("div", { className: "empty" }, h("p", {}, "No photo fits."), button("Show all", () => go({ show: "all", search: (search.value = "") })))
      : h("div", { className: "empty" }, h("h1", {}, `${folder} holds no photos yet`), h("p", {}, "Copy some into it. They appear here by themselves."))]);
  });

  return {
    element, refresh, draw() {},
    key({ key }) {
      if (key === "ArrowLeft" || key === "ArrowRight") turn(key === "ArrowLeft" ? -1 : 1);
      else if (key === "Enter") void nextPhoto();
      else return false;
      return true;
    },
  };
}
