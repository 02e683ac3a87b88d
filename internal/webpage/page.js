"use strict";

// A click on a heading sorts its table, and another reverses it. Empty cells stay last.
for (const table of document.querySelectorAll("table")) {
  if (!table.classList.contains("sortable")) continue;
  const headings = [...table.rows[0].cells];
  const body = table.tBodies[0];
  const collator = new Intl.Collator(undefined, { numeric: true });
  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      /** @param {HTMLElement} cell */
      const isEmpty = (cell) => !cell.dataset.value && !cell.textContent;
      const rows = [...body.rows].sort((x, y) => {
        const a = x.cells[column], b = y.cells[column];
        if (isEmpty(a) || isEmpty(b)) return Number(isEmpty(a)) - Number(isEmpty(b));
        if (a.dataset.value && b.dataset.value) return sign * (Number(a.dataset.value) - Number(b.dataset.value));
        return sign * collator.compare(a.textContent, b.textContent);
      });
      body.append(...rows);
    });
  });
}

// Many browsers hide their scroll bars, so a table says when there is more of it.
for (const box of document.querySelectorAll(".scroll")) {
  const hint = document.createElement("small");
  box.after(hint);
  new ResizeObserver(() => {
    const more = [];
    if (box.scrollHeight > box.clientHeight + 1) more.push("rows");
    if (box.scrollWidth > box.clientWidth + 1) more.push("columns");
    hint.textContent = more.length ? `Scroll the table for more ${more.join(" and ")}.` : "";
  }).observe(box);
}
