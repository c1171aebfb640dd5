// A column's heading sorts the rows, and a task's name the runs. Partial runs stay apart.

const keyOf = (cell) => cell.dataset.key ?? cell.textContent.trim();

function sorted(things, cellOf, sign) {
  const compare = (one, other) => {
    const [a, b] = [one, other].map((thing) => keyOf(cellOf(thing)));
    if (!a || !b) return !a - !b;
    return sign * (isNaN(a) || isNaN(b) ? a.localeCompare(b, "en", { numeric: true }) : a - b);
  };
  return [...things].sort(compare);
}

for (const button of document.querySelectorAll("th button")) {
  button.onclick = () => {
    const [heading, table] = [button.closest("th"), button.closest("table")];
    const isUp = heading.ariaSort ? heading.ariaSort === "descending" : "up" in heading.dataset;
    for (const other of table.querySelectorAll(`th[scope=${heading.scope}]`)) other.ariaSort = null;
    heading.ariaSort = isUp ? "ascending" : "descending";
    const sign = isUp ? 1 : -1;
    if (heading.scope === "col") {
      const cellOf = (row) => row.cells[heading.cellIndex];
      for (const body of table.tBodies) {
        body.append(...sorted(body.querySelectorAll("tr:has(td)"), cellOf, sign));
      }
    } else {
      const tops = [...table.rows[0].cells].slice(1);
      const places = ["full", "partial", "floor"].flatMap((kind) => {
        const own = tops.filter((top) => top.dataset.kind === kind).map((top) => top.cellIndex);
        return kind === "floor" ? own : sorted(own, (at) => heading.parentNode.cells[at], sign);
      });
      for (const row of table.rows) row.append(...places.map((at) => row.cells[at]));
    }
    button.focus();
  };
}
