"use strict";

// A click on a heading sorts its table, and another reverses it. Empty cells stay last.
for (const table of document.querySelectorAll("table.sortable")) {
  const headings = [...table.tHead.rows[0].cells];
  const body = table.tBodies[0];
  const collator = new Intl.Collator(undefined, { numeric: true });
  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const isEmpty = (cell) => !cell.dataset.value && !cell.textContent;
      const rows = [...body.rows].sort((x, y) => {
        const a = x.cells[column], b = y.cells[column];
        if (isEmpty(a) || isEmpty(b)) return isEmpty(a) - isEmpty(b);
        if (a.dataset.value && b.dataset.value) return sign * (a.dataset.value - b.dataset.value);
        return sign * collator.compare(a.textContent, b.textContent);
      });
      body.append(...rows);
    });
  });
}
