import { app, classNames } from "./app.js";
import { button, dialog, fill, h } from "./dom.js";

/**
 * Asks for the name of a class, and gives "" if the user thinks better of it.
 * @param {string} title @param {string} [first] @param {string} [hint] @returns {Promise<string>}
 */
export function askName(title, first = "", hint = "") {
  const input = h("input", { id: "name", value: first, placeholder: "a name, such as mug", maxLength: 200, autocomplete: "off", ariaLabel: title });
  const offers = h("div", { className: "offers" });
  const accept = () => {
    const name = input.value.trim().normalize();
    if (name) box.close(name);
  };
  const offer = () => {
    const typed = input.value === first ? "" : input.value.trim().toLowerCase();
    /** @param {string[]} names @param {string} label */
    const row = (names, label) => {
      const fitting = names.filter((name) => ` ${name.toLowerCase()}`.includes(` ${typed}`)).slice(0, 12);
      return fitting.length > 0 && h("p", {}, h("small", {}, label), ...fitting.map((name) => button(name, () => box.close(name))));
    };
    const own = classNames();
    fill(offers, row(own, "Your classes"), typed !== "" && row((app.state.known ?? []).filter((name) => !own.includes(name)), "The model already knows"));
  };
  input.oninput = offer;
  input.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    accept();
  };
  offer();
  const box = dialog(title, input, offers, hint !== "" && h("p", { className: "quiet" }, hint),
    h("footer", {}, button("Cancel", () => box.close("")), button("OK", accept, { className: "primary" })));
  input.select();
  return new Promise((resolve) => box.addEventListener("close", () => resolve(box.returnValue)));
}
