"use strict";

// Every picture gets a link that saves it. Its address already holds the whole SVG file.
document.querySelectorAll("figure > img").forEach((image, number) => {
  const link = document.createElement("a");
  const name = image.dataset.name.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "");
  link.href = image.src;
  link.download = `${name.slice(0, 60) || `figure-${number + 1}`}.svg`;
  link.textContent = "Save as SVG";
  image.after(link);
});

for (const image of document.querySelectorAll("td > figure > img")) {
  image.addEventListener("click", () => image.classList.toggle("enlarged"));
}

// A click on a column's header sorts by it, and a second click turns the order round.
const words = new Intl.Collator(undefined, { numeric: true });

function sortBy(header) {
  const table = header.closest("table");
  const direction = header.ariaSort === "ascending" ? -1 : 1;
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[header.cellIndex];
    return { row, number: cell.dataset.number, text: cell.textContent.trim() };
  });
  keyed.sort((a, b) => {
    if (!a.text || !b.text) return !a.text - !b.text; // Empty cells stay at the bottom.
    return direction * (a.number && b.number ? a.number - b.number : words.compare(a.text, b.text));
  });
  table.tBodies[0].append(...keyed.map(({ row }) => row));
  for (const other of header.parentNode.cells) other.ariaSort = null;
  header.ariaSort = direction === 1 ? "ascending" : "descending";
}

for (const button of document.querySelectorAll("th > button")) {
  button.addEventListener("click", () => sortBy(button.parentNode));
}
