for (const button of document.querySelectorAll(".sortable th button")) {
  button.addEventListener("click", () => {
    const heading = button.parentElement;
    const body = heading.closest("table").tBodies[0];
    const direction = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = direction > 0 ? "ascending" : "descending";
    const order = (first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
      // Cells without a number stay last.
      const lacking = ("order" in b.dataset) - ("order" in a.dataset);
      const byText = () => a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
      return lacking || direction * ("order" in a.dataset ? a.dataset.order - b.dataset.order : byText());
    };
    body.append(...[...body.rows].sort(order));
  });
}
