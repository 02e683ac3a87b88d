// The list of mistakes. mistakes.go and photos.go describe its data.
// It is one file because a page that is opened from a folder cannot import modules.

/**
 * @typedef {[number, number, number, number]} Box
 * @typedef {{kind: string, photo: number, class: string, box: Box, hit?: Box, label?: string, scores: (number | null)[], suspicion: number}} Mistake
 * @typedef {{name: string, threshold: number, least: number, most: number, mistakes: Mistake[]}} Run
 * @typedef {{name: string, width: number, height: number, file: string, labels: {class: string, box: Box, ignored?: boolean}[]}} Photo
 * @typedef {{box: Box, style: string, text: string}} Mark
 */

/** @param {string} name */
const part = (name) => /** @type {HTMLElement} */ (document.getElementById(`mistake-${name}`));
/** @param {string} name */
const control = (name) => /** @type {HTMLInputElement} */ (part("controls").querySelector(`[name="${name}"]`));

/** @type {{runs: Run[], photos: Photo[], kinds: string[], classes: string[]}} */
const { runs, photos, kinds, classes } = JSON.parse(document.getElementById("widget-data")?.textContent ?? "");
const dialog = /** @type {HTMLDialogElement} */ (part("dialog"));
const cardsAtOnce = 28;

const byPhoto = runs.map((run) => {
  const lists = photos.map(() => /** @type {Mistake[]} */ ([]));
  for (const m of run.mistakes) lists[m.photo].push(m);
  return lists;
});

/** What is listed: some mistakes of one run. `opened` indexes the one in the dialog. */
const list = { run: 0, mistakes: /** @type {Mistake[]} */ ([]), opened: 0 };

/** @param {string} kind */
const spelled = (kind) => kind.replace("_", " ");
/** @param {Mistake} m */
const area = (m) => m.box[2] * m.box[3];
/** @param {Mistake} m */
const sizeOf = (m) => (area(m) < 32 ** 2 ? "small" : area(m) <= 96 ** 2 ? "medium" : "large");

/** @param {Mistake} m @param {number} run */
function madeBy(m, run) {
  const score = m.scores[run];
  return (score !== null && score >= runs[run].threshold) !== (m.kind === "miss");
}

/** Returns a run's mistakes, at any threshold, of the chosen class and size. @param {number} run */
function chosen(run) {
  const name = control("class").value, size = control("size").value;
  if (!name && !size) return runs[run].mistakes;
  return runs[run].mistakes.filter((m) => (!name || m.class === name) && (!size || sizeOf(m) === size));
}

/** @param {string} tag @param {(Node | string)[]} children */
function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/** Returns the labels and the detections in a mistake's photo, with its own last. @param {Mistake} mistake @returns {Mark[]} */
function marksOf(mistake) {
  const marks = photos[mistake.photo].labels.map((l) => ({ box: l.box, style: l.ignored ? "label ignored" : "label", text: l.class }));
  for (const m of byPhoto[list.run][mistake.photo]) {
    const made = madeBy(m, list.run), text = `${m.class} ${m.scores[list.run]?.toFixed(2)}`;
    if (m.hit && !made) marks.push({ box: m.hit, style: "hit", text });
    if (m.kind !== "miss" && made) marks.push({ box: m.box, style: "alarm", text });
  }
  return [...marks, { box: mistake.box, style: mistake.kind === "miss" ? "label chosen" : "alarm chosen", text: "" }];
}

/** Draws a part of a mistake's photo. @param {Mistake} m @param {Box} view @param {number} fontSize 0 leaves out the names. */
function draw(m, view, fontSize) {
  const { file, width, height } = photos[m.photo];
  const svg = shape("svg", { viewBox: view.join(" "), class: "marks", "font-size": fontSize });
  if (file) svg.append(shape("image", { href: file, width, height, preserveAspectRatio: "none" }));
  for (const { box: [x, y, w, h], style, text } of marksOf(m)) {
    const group = shape("g", { class: style }, shape("rect", { x, y, width: Math.max(w, 0), height: Math.max(h, 0) }));
    // A label's name stands at the foot of its box, so that a detection's does not cover it.
    if (fontSize) group.append(shape("text", { x: x + fontSize / 4, y: style.startsWith("label") ? y + h - fontSize / 3 : Math.max(y - fontSize / 3, fontSize) }, text));
    svg.append(group);
  }
  return svg;
}

/** Returns the whole of a mistake's photo, whose size is unknown if it could not be read. @param {Mistake} m @returns {Box} */
function whole({ photo, box: [x, y, w, h] }) {
  return [0, 0, photos[photo].width || x + 2 * w, photos[photo].height || y + 2 * h];
}

/** Returns a window around a mistake, as square as its photo allows. @param {Mistake} m @returns {Box} */
function surroundings(m) {
  const [x, y, w, h] = m.box, [, , width, height] = whole(m);
  const side = Math.max(2 * w, 2 * h, 48), across = Math.min(side, width), down = Math.min(side, height);
  return [Math.min(Math.max(x + (w - across) / 2, 0), width - across), Math.min(Math.max(y + (h - down) / 2, 0), height - down), across, down];
}

/** @param {Mistake} m */
function describe(m) {
  const score = m.scores[list.run]?.toPrecision(2);
  if (m.kind === "miss") return score ? `missed: scored only ${score}` : "missed at any score";
  if (m.kind === "background") return `${score}, on no label`;
  return `${score}, ${m.label === m.class ? spelled(m.kind) : `labelled ${m.label}`}`;
}

/** @param {number} index */
function openPhoto(index) {
  const m = list.mistakes[index];
  if (!m) return;
  const view = whole(m), photo = photos[m.photo];
  list.opened = index;
  part("title").textContent = `${m.class}: ${describe(m)} · ${photo.name}${photo.file ? "" : " (no picture)"} · ${index + 1} of ${list.mistakes.length}`;
  dialog.showModal();
  const scale = Math.min(part("photo").clientWidth / view[2], (0.76 * innerHeight) / view[3]);
  part("photo").replaceChildren(draw(m, view, 14 / scale));
}

function showMoreCards() {
  const from = part("cards").childElementCount;
  list.mistakes.slice(from, from + cardsAtOnce).forEach((m, i) => {
    const card = element("button", draw(m, surroundings(m), 0), element("b", m.class), element("span", describe(m)), element("span", photos[m.photo].name));
    card.addEventListener("click", () => openPhoto(from + i));
    part("cards").append(card);
  });
  part("more").hidden = part("cards").childElementCount === list.mistakes.length;
}

/** @param {[string, number | string][]} figures */
function showCounts(figures) {
  part("counts").replaceChildren(...figures.map(([name, value]) => {
    const figure = element("div", element("dt", spelled(name)), element("dd", element("b", String(value))));
    figure.dataset.count = name;
    return figure;
  }));
}

function update() {
  const run = Number(control("run").value), kind = control("kind").value, order = control("order").value;
  const all = chosen(run), made = all.filter((m) => madeBy(m, run));
  const boxes = all.filter((m) => m.kind === "miss").length, misses = made.filter((m) => m.kind === "miss").length;
  const hits = boxes - misses, broke = made.filter((m) => !madeBy(m, 0));
  const fixed = run > 0 ? chosen(0).filter((m) => madeBy(m, 0) && !madeBy(m, run)) : [];
  /** @type {[string, number | string][]} */
  const figures = [["precision", (hits / Math.max(hits + made.length - misses, 1)).toFixed(3)], ["recall", (hits / Math.max(boxes, 1)).toFixed(3)]];
  const counts = new Map(kinds.map((k) => [k, 0]));
  for (const m of made) counts.set(m.kind, (counts.get(m.kind) ?? 0) + 1);
  figures.push(...counts);
  showCounts(run > 0 ? [...figures, ["fixed", fixed.length], ["broke", broke.length]] : figures);

  const change = run > 0 ? control("change").value : "";
  control("change").disabled = run === 0;
  list.run = change === "fixed" ? 0 : run;
  list.mistakes = (change === "fixed" ? fixed : change === "broke" ? broke : made).filter((m) => !kind || m.kind === kind);
  if (order === "size") list.mistakes.sort((a, b) => area(b) - area(a));
  if (order === "score") list.mistakes.sort((a, b) => (b.scores[list.run] ?? -Number.MAX_VALUE) - (a.scores[list.run] ?? -Number.MAX_VALUE));
  const which = change ? ` that “${runs[list.run].name}” makes and “${runs[run - list.run].name}” does not` : "";
  part("total").textContent = `${list.mistakes.length.toLocaleString("en")} ${list.mistakes.length === 1 ? "mistake" : "mistakes"}${which}.`;
  part("cards").replaceChildren();
  showMoreCards();
}

/** Sets the controls that follow the chosen run's threshold. @param {string[]} names */
function showThreshold(...names) {
  const { least, most, threshold } = runs[Number(control("run").value)];
  for (const name of names) Object.assign(control(name), { min: least, max: most, value: threshold });
}

/** Writes a field as mistakes.csv does, so that a spreadsheet takes no name for a formula. @param {string | number} value */
function field(value) {
  return typeof value === "number" ? value : `"${(/^ *[=+\-@\t\r\n]/.test(value) ? "'" : "") + value.replaceAll('"', '""')}"`;
}

function saveList() {
  const rows = list.mistakes.map((m) => [photos[m.photo].name, runs[list.run].name, m.kind, m.class, m.scores[list.run] ?? "", m.label ?? "", ...m.box, m.suspicion]);
  const lines = ["image,run,kind,class,score,labelled,x,y,width,height,suspicion", ...rows.map((row) => row.map(field).join(","))];
  const href = URL.createObjectURL(new Blob([lines.join("\n") + "\n"], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "chosen-mistakes.csv" }).click();
  URL.revokeObjectURL(href);
}

runs.forEach((run, i) => control("run").append(new Option(run.name, String(i), false, true)));
for (const name of classes) control("class").append(new Option(name, name));
for (const kind of kinds) control("kind").append(new Option(spelled(kind), kind));
for (const name of ["run", "change"]) control(name).parentElement?.toggleAttribute("hidden", runs.length === 1);

part("controls").addEventListener("submit", (event) => event.preventDefault());
part("controls").addEventListener("input", (event) => {
  const { name, valueAsNumber } = /** @type {HTMLInputElement} */ (event.target);
  const run = runs[Number(control("run").value)];
  if (name === "run") showThreshold("slider", "threshold");
  if (Number.isFinite(valueAsNumber)) {
    run.threshold = Math.max(name === "slider" ? Number(valueAsNumber.toPrecision(3)) : valueAsNumber, run.least);
    showThreshold(name === "slider" ? "threshold" : "slider");
  }
  update();
});
control("threshold").addEventListener("change", () => showThreshold("threshold"));
part("more").addEventListener("click", showMoreCards);
part("save").addEventListener("click", saveList);
part("previous").addEventListener("click", () => openPhoto(list.opened - 1));
part("next").addEventListener("click", () => openPhoto(list.opened + 1));
dialog.addEventListener("keydown", ({ key }) => {
  if (key === "ArrowLeft" || key === "ArrowRight") openPhoto(list.opened + (key === "ArrowLeft" ? -1 : 1));
});
showThreshold("slider", "threshold");
update();
