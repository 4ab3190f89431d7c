// Sorting and searching for the report's tables. The page reads the same without it.
"use strict";

/**
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 * @returns {void}
 */
function sortBy(table, heading) {
    const column = heading.cellIndex;
    const isNumber = heading.classList.contains("number");
    const before = heading.getAttribute("aria-sort");
    const descends = before ? before === "ascending" : isNumber;
    const rows = Array.from(table.tBodies[0].rows);
    rows.sort((a, b) => {
        const left = a.cells[column];
        const right = b.cells[column];
        const order = isNumber
            ? Number(left.dataset.value) - Number(right.dataset.value)
            : String(left.textContent).localeCompare(String(right.textContent), "en", {numeric: true});
        return descends ? -order : order;
    });
    table.querySelectorAll("th").forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
    table.tBodies[0].append(...rows);
}

/**
 * @param {HTMLTableElement} table
 * @param {string} text
 * @returns {void}
 */
function keepMatches(table, text) {
    for (const row of Array.from(table.tBodies[0].rows)) {
        row.hidden = !String(row.textContent).toLowerCase().includes(text.toLowerCase());
    }
}

document.querySelectorAll(".listing").forEach((listing) => {
    const table = listing.querySelector("table");
    const search = listing.querySelector("input");
    if (table && search) {
        search.addEventListener("input", () => keepMatches(table, search.value));
        table.querySelectorAll("th").forEach((heading) => {
            heading.addEventListener("click", () => sortBy(table, heading));
        });
    }
});
