import { pictureURL } from "./api.js";
import { colour, photoLink } from "./app.js";
import { button, h, percent } from "./dom.js";

/** @typedef {"yes" | "no" | "other"} Answer */

/**
 * Returns a match as a crop, with the buttons that answer it.
 * @param {import("./api.js").Match} match @param {string} show the list that it is in
 * @param {(answer: Answer) => void} answer @param {(event: MouseEvent) => void} select
 */
export function card({ photo, version, mark, score }, show, answer, select) {
  const [x, y, width, height] = mark.box;
  const side = Math.ceil(1.25 * Math.max(width, height, 8));
  const left = Math.round(x + (width - side) / 2), top = Math.round(y + (height - side) / 2);
  const outline = h("i");
  Object.assign(outline.style, {
    left: `${(100 * (x - left)) / side}%`, top: `${(100 * (y - top)) / side}%`,
    width: `${(100 * width) / side}%`, height: `${(100 * height) / side}%`, borderColor: colour(mark.class),
  });
  const link = h("a", { href: photoLink(photo, mark), title: `Open ${photo}` },
    h("img", { src: pictureURL(photo, version, 280, [left, top, side, side]), alt: photo, loading: "lazy" }), outline);
  link.onclick = (event) => {
    if (!event.shiftKey) return;
    event.preventDefault();
    select(event);
  };
  return h("div", { className: "card" }, link,
    h("input", { type: "checkbox", ariaLabel: "Select", title: "Select (S). With Shift, all up to here", onclick: select }),
    score > 0 && h("em", {}, percent(score)),
    h("div", {},
      show !== "accepted" && button("✓", () => answer("yes"), { className: "yes", title: `Yes, this is ${mark.class} (Y)`, ariaLabel: "Yes" }),
      show !== "rejected" && button("✕", () => answer("no"), { className: "no", title: "No (N)", ariaLabel: "No" }),
      button("…", () => answer("other"), { className: "other", title: "It is of another class (R)", ariaLabel: "Another class" })));
}
