// Elements are built from nodes and strings, so that users' text stays text.

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {...Child} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Fills an element only if what it shows has changed, since a button that is replaced loses its click.
 * @param {Element} element @param {unknown} content @param {() => Child[]} build
 */
export function refill(element, content, build) {
  const text = JSON.stringify(content);
  if (shown.get(element) !== text) fill(element, ...build());
  shown.set(element, text);
}

/** Returns a part of index.html. @param {string} selector */
export const part = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @param {string} text @param {() => unknown} action @param {Partial<HTMLButtonElement>} [properties] */
export function button(text, action, properties = {}) {
  const element = h("button", { type: "button", ...properties }, text);
  element.onclick = (event) => {
    if (event.detail) element.blur(); // so that Space and Enter stay the page's keys
    action();
  };
  return element;
}

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : /(x|ch|s)$/.test(noun) ? "es" : "s"}`;

/** @param {number} share */
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

/** @param {number} x @param {number} low @param {number} high */
export const clamp = (x, low, high) => Math.min(Math.max(x, low), high);

let toastTimer = 0;

/** Shows a message for some seconds. @param {string} text */
export function toast(text) {
  const element = part("#toast");
  element.textContent = text.charAt(0).toUpperCase() + text.slice(1);
  element.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), 5000);
}

/** Opens a dialog, which Escape or a click outside closes. @param {string} title @param {...Child} children */
export function dialog(title, ...children) {
  const element = h("dialog", {}, h("div", {}, h("h2", {}, title), ...children));
  element.addEventListener("close", () => element.remove());
  element.onpointerdown = (event) => {
    if (event.target === element) element.close();
  };
  document.body.append(element);
  element.showModal();
  return element;
}

/**
 * Returns a row of buttons of which one is pressed.
 * @param {Record<string, string>} labels by value @param {string} chosen @param {(value: string) => void} choose
 */
export function tabs(labels, chosen, choose) {
  return h("div", { className: "tabs" }, ...Object.entries(labels).map(([value, label]) => button(label, () => choose(value), { ariaPressed: String(value === chosen) })));
}
