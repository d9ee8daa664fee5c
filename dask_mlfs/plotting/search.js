"use strict";
// Draws the rows that match, a few at a time, as `searchable` in _pages.py draws the first ones.
const MORE_ROWS = 100;

function fold(text) {
  return text.normalize("NFKC").toLowerCase();
}

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function drawCell(line, cell) {
  const element = add(line, "td");
  if (typeof cell === "string") {
    add(element, "bdi", cell);
    return element;
  }
  for (const [name, note] of cell) {
    const chip = add(element, "span", name[0]);
    chip.dataset.sign = name[0];
    add(chip, "bdi", name.slice(1));
    add(chip, "small", note);
  }
  return element;
}

function enableSearch(view) {
  const rows = JSON.parse(view.querySelector("script").textContent);
  const [input, body, count, more] = ["input", "tbody", "output", "button"].map((tag) =>
    view.querySelector(tag),
  );
  const styles = [...view.querySelectorAll("th")].map((heading) => heading.className);
  const nameColumn = styles.indexOf("");
  const firstRows = body.rows.length;
  let found = rows;
  let index = null;

  function drawMore(howMany) {
    for (const row of found.slice(body.rows.length, body.rows.length + howMany)) {
      const line = add(body, "tr");
      row.forEach((cell, column) => (drawCell(line, cell).className = styles[column]));
    }
    const [shown, total] = [body.rows.length, found.length].map((n) => n.toLocaleString("en"));
    count.textContent = found.length ? `${shown} of ${total}` : "Nothing matches.";
    more.hidden = body.rows.length === found.length;
  }

  function search() {
    index ??= rows.map((row) => ({
      row,
      name: fold(row[nameColumn]),
      others: fold(row.filter(Array.isArray).flat().map(([name]) => name).join("\n")),
    }));
    const wanted = fold(input.value.trim());
    const [exact, byName, byOthers] = [[], [], []];
    for (const { row, name, others } of index) {
      if (name === wanted) exact.push(row);
      else if (name.includes(wanted)) byName.push(row);
      else if (others.includes(wanted)) byOthers.push(row);
    }
    found = exact.concat(byName, byOthers);
    body.replaceChildren();
    drawMore(firstRows);
  }

  input.hidden = false;
  input.addEventListener("input", search);
  more.addEventListener("click", () => drawMore(MORE_ROWS));
  drawMore(0);
}

document.querySelectorAll(".searchable").forEach(enableSearch);
