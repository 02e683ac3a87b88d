// What the pointer does on a photo. A drag draws a box, unless it starts on the selected one, which it
// moves or resizes. So a box can be drawn inside another.

import { clamp, h } from "./dom.js";

/** @typedef {import("./api.js").Box} Box @typedef {import("./viewport.js").Viewport} Viewport */

export const handles = ["n", "s", "e", "w", "nw", "ne", "sw", "se"];

/**
 * Returns a box with some of its sides shifted, within the photo.
 * @param {Viewport} view @param {Box} box @param {string} sides any of n, s, e and w @param {number} right @param {number} down @returns {Box}
 */
export function shifted(view, [x, y, width, height], sides, right, down) {
  /** @param {number} from @param {number} size @param {number} by @param {number} limit @param {string} names of its two ends */
  const along = (from, size, by, limit, names) => {
    const [first, second] = [...names].map((name) => sides.includes(name));
    if (first && second) by = clamp(by, -from, limit - from - size);
    const ends = [first ? from + by : from, second ? from + size + by : from + size].map((end) => Math.round(10 * clamp(end, 0, limit)));
    return [Math.min(...ends) / 10, Math.abs(ends[1] - ends[0]) / 10];
  };
  const across = along(x, width, right, view.width, "we"), upright = along(y, height, down, view.height, "ns");
  return [across[0], upright[0], across[1], upright[1]];
}

/**
 * @param {Viewport} view
 * @param {{selected: () => Box | undefined, click: (x: number, y: number, target: HTMLElement) => void,
 *   drawn: (box: Box) => Promise<void>, moved: (box: Box) => void}} to
 */
export function listenForDrags(view, to) {
  const { element } = view;
  element.oncontextmenu = (event) => event.preventDefault();
  element.onpointerdown = (down) => {
    const target = /** @type {HTMLElement} */ (down.target), start = view.point(down), panning = down.button !== 0 || down.shiftKey;
    const old = target.closest(".selected") ? to.selected() : undefined, sides = old ? (target.dataset.sides ?? "nsew") : "se";
    const outline = h("div", { className: "box drawing" });
    /** @type {Box | undefined} */
    let box;
    let last = down, dragged = false;
    element.setPointerCapture(down.pointerId);
    element.onpointermove = (event) => {
      const now = view.point(event);
      dragged ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 3;
      if (panning) view.pan(event.clientX - last.clientX, event.clientY - last.clientY);
      else if (dragged) {
        view.put(outline, (box = shifted(view, old ?? [start.x, start.y, 0, 0], sides, now.x - start.x, now.y - start.y)));
        view.stage.append(outline);
      }
      last = event;
    };
    element.onpointerup = element.onpointercancel = async (event) => {
      element.onpointermove = element.onpointerup = element.onpointercancel = null;
      const large = box && Math.min(box[2], box[3]) * view.scale >= 4 && event.type === "pointerup";
      if (!dragged && !panning) to.click(start.x, start.y, target);
      else if (box && large && old) to.moved(box);
      else if (box && large) await to.drawn(box);
      outline.remove();
    };
  };
}
