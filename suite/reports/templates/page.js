"use strict";

// Rows are sorted within their group. Those without a value stay last either way.
function sortBy(heading) {
  const table = heading.closest("table");
  const column = heading.cellIndex;
  const numeric = heading.classList.contains("n");
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const key = (row) => {
    const cell = row.cells[column];
    if (!cell || cell.colSpan > 1) return null;
    if (!numeric) return cell.textContent;
    return "order" in cell.dataset ? Number(cell.dataset.order) : null;
  };
  const compare = (a, b) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return direction * (numeric ? a - b : a.localeCompare(b, "en", { numeric: true }));
  };
  for (const body of table.tBodies) {
    const rows = [...body.rows].filter((row) => !row.classList.contains("group"));
    body.append(...rows.sort((a, b) => compare(key(a), key(b))));
  }
}

function download(blob, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

async function save(panel, format) {
  const svg = panel.querySelector("svg").cloneNode(true);
  const { width, height } = svg.viewBox.baseVal;
  svg.setAttribute("width", `${width}pt`);
  svg.setAttribute("height", `${height}pt`);
  svg.removeAttribute("style");
  const text = new XMLSerializer().serializeToString(svg);
  const name = `${panel.dataset.name.replace(/[^\p{L}\p{N}]+/gu, "-")}.${format}`;
  if (format === "svg") return download(new Blob([text], { type: "image/svg+xml" }), name);

  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(text)}`;
  await image.decode();
  const canvas = document.createElement("canvas");
  canvas.width = 5 * width;
  canvas.height = 5 * height;
  const context = canvas.getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => download(blob, name));
}

document.addEventListener("click", ({ target }) => {
  if (target.matches(".save button")) save(target.closest(".panel"), target.dataset.format);
  else if (target.closest("thead th")) sortBy(target.closest("th"));
  else if (target.matches("nav a")) document.querySelector(target.hash).open = true;
});

// Pointing at a method's curve, or at its name in a legend, dims the others.
document.addEventListener("pointerover", ({ target }) => {
  for (const dimmed of document.querySelectorAll(".dimmed")) dimmed.classList.remove("dimmed");
  const method = target.closest(".method");
  if (!method) return;
  for (const other of method.closest("figure").querySelectorAll(".method")) {
    other.classList.toggle("dimmed", other.classList[1] !== method.classList[1]);
  }
});

window.addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll(".chapter, article details")) fold.open = true;
});
