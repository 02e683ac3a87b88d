// A photo that can be zoomed and panned. Boxes on it are placed in the photo's pixels.

import { pictureURL } from "./api.js";
import { clamp, h } from "./dom.js";

const firstSide = 1600;

export class Viewport {
  image = h("img", { alt: "", draggable: false });
  boxes = h("div", { className: "boxes" });
  stage = h("div", { className: "stage" }, this.image, this.boxes);
  element = h("div", { className: "viewport" }, this.stage);
  /** The screen's pixels for one of the photo's. */
  scale = 1;
  #x = 0;
  #y = 0;
  #fitted = true;
  #sharp = "";
  width = 1;
  height = 1;

  constructor() {
    new ResizeObserver(() => (this.#fitted ? this.fit() : this.#place())).observe(this.element);
    this.element.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-clamp(event.deltaY * (event.deltaMode ? 30 : 1), -100, 100) * (event.ctrlKey ? 0.01 : 0.0025)), event);
    }, { passive: false });
  }

  /** @param {import("./api.js").OpenPhoto} photo */
  open({ name, version, width, height }) {
    [this.width, this.height] = [width, height];
    this.image.src = pictureURL(name, version, firstSide);
    this.#sharp = Math.max(width, height) > firstSide ? pictureURL(name, version, Math.max(width, height)) : "";
    this.fit();
  }

  #whole() {
    return Math.max(Math.min((this.element.clientWidth - 32) / this.width, (this.element.clientHeight - 48) / this.height), 0.001);
  }

  fit() {
    this.scale = this.#whole();
    this.#x = (this.element.clientWidth - this.scale * this.width) / 2;
    this.#y = (this.element.clientHeight - this.scale * this.height) / 2;
    this.#fitted = true;
    this.#place();
  }

  /** Zooms about a point on the screen, or about the middle. @param {number} factor @param {MouseEvent} [about] */
  zoom(factor, about) {
    const frame = this.element.getBoundingClientRect(), whole = this.#whole();
    const x = about ? about.clientX - frame.x : frame.width / 2, y = about ? about.clientY - frame.y : frame.height / 2;
    const scale = Math.min(this.scale * factor, Math.max(16, whole)), change = scale / this.scale;
    if (scale <= whole) return this.fit();
    this.scale = scale;
    this.pan((x - this.#x) * (1 - change), (y - this.#y) * (1 - change));
  }

  /** @param {number} right @param {number} down */
  pan(right, down) {
    const { clientWidth, clientHeight } = this.element;
    this.#x = clamp(this.#x + right, clientWidth / 2 - this.scale * this.width, clientWidth / 2);
    this.#y = clamp(this.#y + down, clientHeight / 2 - this.scale * this.height, clientHeight / 2);
    this.#fitted = false;
    this.#place();
    if (this.#sharp && this.scale * devicePixelRatio * Math.max(this.width, this.height) > firstSide) {
      this.image.src = this.#sharp; // the browser shows the old one until it has this
      this.#sharp = "";
    }
  }

  #place() {
    Object.assign(this.stage.style, { left: `${this.#x}px`, top: `${this.#y}px`, width: `${this.scale * this.width}px`, height: `${this.scale * this.height}px` });
  }

  /** Returns the point of the photo under the pointer, which may lie outside it. @param {MouseEvent} event */
  point(event) {
    const frame = this.stage.getBoundingClientRect();
    return { x: (event.clientX - frame.x) / this.scale, y: (event.clientY - frame.y) / this.scale };
  }

  /** @param {HTMLElement} element @param {import("./api.js").Box} box */
  put(element, [x, y, width, height]) {
    Object.assign(element.style, {
      left: `${(100 * x) / this.width}%`, top: `${(100 * y) / this.height}%`, width: `${(100 * width) / this.width}%`, height: `${(100 * height) / this.height}%`,
    });
  }
}
