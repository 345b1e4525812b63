"use strict";
const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
const { numbers, decimal } = JSON.parse(one("#data").textContent);
const entries = all(".entries > details");
const search = one("#search");

// Copying

let toastTimer;
async function copy(words) {
  const placeholder = `{{ ${words} }}`;
  const copied = await navigator.clipboard?.writeText(placeholder).then(() => true, () => false);
  one("#toast").textContent = copied ? `Copied ${placeholder}` : placeholder;
  if (!copied) getSelection().selectAllChildren(one("#toast")); // ready for Ctrl-C
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (one("#toast").textContent = ""), copied ? 4000 : 20000);
}

function copyButton(text, words, className = "number") {
  const button = make("button", { className, title: words }, text);
  button.dataset.copy = words;
  return button;
}

function choose(choices) {
  one("#choice div").replaceChildren(...choices.map((words) => copyButton(words, words, "")));
  one("#choice").showModal();
}

document.addEventListener("click", ({ target }) => {
  const clicked = target.closest("[data-copy], [data-choices]");
  const table = target.closest("table")?.closest("[data-table]");
  if (target.closest("#choice")) one("#choice").close();
  if (clicked?.dataset.choices) choose(JSON.parse(clicked.dataset.choices));
  else if (clicked) copy(clicked.dataset.copy);
  else if (table && getSelection().isCollapsed) copy(table.dataset.table);
  else if (target.closest('a[href^="#"]')) reveal(target.closest("a").hash);
});

// An entry's numbers become buttons when it is first opened, since a large project has a hundred thousand.

const isGroup = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

function leaves(key, value = key.split(".").reduce((group, part) => group?.[part], numbers)) {
  if (!isGroup(value)) return value === null || value === undefined ? [] : [[key, value]];
  return Object.entries(value).flatMap(([name, inner]) => leaves(`${key}.${name}`, inner));
}

const NUMBER = decimal === "."
  ? /(?<![\p{L}\d_.])(?<sign>[-−])?(?<whole>\d{1,3}(?:,\d{3})+|\d+)(?:\.(?<fraction>\d+))?(?:e(?<power>[-+]\d+))?(?<percent>%)?(?![\p{L}\d_])/gu
  : /(?<![\p{L}\d_.,])(?<sign>[-−])?(?<whole>\d{1,3}(?:\u202f\d{3})+|\d+)(?:[.,](?<fraction>\d+))?(?:e(?<power>[-+]\d+))?(?<percent>\s?%)?(?![\p{L}\d_])/gu;

/** A button for a printed number, if some key prints so. It asks which, unless the digits leave no doubt. */
function buttonFor(found, known, isBound) {
  const { sign, whole, fraction = "", power, percent } = found.groups;
  const digits = whole.replace(/\D/g, "") + fraction;
  const unit = 10 ** ((+power || 0) - fraction.length - (percent ? 2 : 0));
  const printed = (sign ? -1 : 1) * digits * unit;
  const isCount = !fraction && !power && !percent;
  const fitting = known.filter(([key, value]) => typeof value === "number" && (isBound
    ? /[._]p$/.test(key) && value < printed
    : Math.abs(value - printed) <= 0.500001 * unit && (!isCount || Number.isInteger(value) || Math.abs(value) >= 100)));
  if (!fitting.length || /^95\s?%$/.test(found[0])) return null;
  const kind = percent ? "%" : power ? "e" : "f";
  const format = isBound ? "p" : `${/\D/.test(whole) ? "," : ""}.${fraction.length}${kind}`;
  const choices = fitting.map(([key, value]) => (format === ".0f" && Number.isInteger(value) ? key : `${key} | ${format}`));
  const isOneValue = !isCount && fitting.every(([, value]) => Math.abs(value - fitting[0][1]) <= 1e-9 * Math.abs(value));
  if (!isBound && +digits >= 10 && (fitting.length === 1 || isOneValue)) return copyButton(found[0], choices[0]);
  const button = make("button", { className: "number" }, found[0]);
  button.dataset.choices = JSON.stringify(choices.slice(0, 30));
  return button;
}

function linkNumbers(block, entry) {
  const members = entry.dataset.members.split(" ").filter(Boolean).map((key) => leaves(key));
  const own = [...leaves(entry.id), ...(entry.id.startsWith("tables.") ? members.flat() : [])];
  const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const node of texts.filter((node) => !node.parentElement.closest("h4, th, caption, tfoot, td:first-child"))) {
    const cell = node.parentElement.closest("td");
    const isByModel = cell?.parentElement.cells.length === members.length + 1 && !/ criteria$/.test(block.dataset.table);
    const known = isByModel ? members[cell.cellIndex - 1] : own;
    const parts = [];
    let position = 0;
    for (const found of node.data.matchAll(NUMBER)) {
      const button = buttonFor(found, known, /< ?$/.test(node.data.slice(0, found.index)) && /^0[.,]001$/.test(found[0]));
      if (!button) continue;
      parts.push(node.data.slice(position, found.index), button);
      position = found.index + found[0].length;
    }
    if (parts.length) node.replaceWith(...parts, node.data.slice(position));
  }
}

function listKeys(entry) {
  const groups = new Map();
  for (const [key, value] of leaves(entry.id)) {
    const path = key.slice(entry.id.length + 1).split(".");
    const name = path.pop();
    const rounded = typeof value === "number" && !Number.isInteger(value) && Math.abs(value) < 1000;
    const text = typeof value !== "number" ? [value].flat().join(", ")
      : (rounded ? value.toPrecision(3) : value.toFixed(0)).replace(".", decimal);
    if (!groups.has(path.join("."))) groups.set(path.join("."), []);
    if (text) groups.get(path.join(".")).push(make("span", {}, `${name} `, copyButton(text, key)));
  }
  const rows = [...groups].flatMap(([group, items]) => [make("dt", {}, group), make("dd", {}, ...items)]);
  const list = make("details", { className: "keys", id: `${entry.id}/keys` }, make("summary", {}, "Every number, by key"), make("dl", {}, ...rows));
  if (rows.length && !entry.id.startsWith("numbers.")) one(".files", entry).before(list);
}

function open(entry) {
  entry.open = true;
  if (entry.dataset.ready || !entry.parentElement.matches(".entries")) return;
  entry.dataset.ready = "yes";
  for (const block of all(".linked", entry)) linkNumbers(block, entry);
  listKeys(entry);
}

let printing = null; // the entries that were closed before
for (const entry of entries) entry.addEventListener("toggle", () => entry.open && !printing && open(entry));

function reveal(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  if (!target) return;
  if (target.hidden) {
    search.value = "";
    for (const button of all("#alarms button")) button.ariaPressed = "false";
    filter();
  }
  if (target.matches("details")) open(target);
  target.scrollIntoView();
}

// Searching, filtering and sorting

const rows = new Map(all("#lineup tbody tr").map((row) => [row.dataset.entry, row]));
const words = new Map(entries.map((entry) => [entry, `${entry.id} ${one("summary", entry).textContent}`.toLowerCase()]));
const pressed = () => all("#alarms [aria-pressed=true]").map((button) => button.dataset.alarm);

function filter() {
  const wanted = search.value.toLowerCase().split(/\s+/);
  const alarms = pressed();
  for (const entry of entries) {
    const row = rows.get(entry.id);
    const raised = entry.dataset.alarms.split(" ");
    entry.hidden = !wanted.every((word) => words.get(entry).includes(word)) || (!!row && !alarms.every((alarm) => raised.includes(alarm)));
    if (row) row.hidden = entry.hidden;
  }
  for (const section of all(".entries")) section.hidden = !one(":scope > details:not([hidden])", section);
  const shown = [...rows.values()].filter((row) => !row.hidden).length;
  if (rows.size) one("#count").textContent = shown < rows.size ? `${shown} shown` : "";
}

function sort(column, direction) {
  const headings = all("#lineup thead th");
  headings.forEach((heading, index) => (heading.ariaSort = index === column ? direction : null));
  const collator = new Intl.Collator(undefined, { numeric: true });
  const sign = direction === "ascending" ? 1 : -1;
  const order = (a, b) => a.dataset.sort === undefined ? sign * collator.compare(a.textContent, b.textContent)
    : !a.dataset.sort - !b.dataset.sort || sign * (a.dataset.sort - b.dataset.sort); // empty cells come last
  one("#lineup tbody").append(...[...rows.values()].sort((a, b) => order(a.cells[column], b.cells[column])));
}

search.addEventListener("input", filter);
for (const button of all("#alarms button")) {
  button.addEventListener("click", () => {
    button.ariaPressed = String(button.ariaPressed !== "true");
    filter();
  });
}
all("#lineup thead th").forEach((heading, column) => heading.addEventListener("click", () => {
  sort(column, heading.ariaSort === "ascending" ? "descending" : "ascending");
}));
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.focus();
});

// Printing

addEventListener("beforeprint", () => {
  printing = entries.filter((entry) => !entry.open);
  for (const entry of printing) entry.open = true;
  for (const image of all("img")) image.loading = "eager";
});
addEventListener("afterprint", () => {
  for (const entry of printing ?? []) entry.open = false;
  printing = null;
});

// Keeping one's place through a reload. It is held by an entry, as what lies above may have grown.

addEventListener("pagehide", () => {
  const anchor = scrollY && [one("#overview"), ...entries].findLast((part) => part.offsetHeight && part.getBoundingClientRect().top < 100);
  const column = all("#lineup thead th").findIndex((heading) => heading.ariaSort);
  sessionStorage.setItem(location.pathname, JSON.stringify({
    open: all("details[open]").map((entry) => entry.id),
    search: search.value,
    alarms: pressed(),
    sorted: column >= 0 && [column, one("[aria-sort]").ariaSort],
    anchor: anchor && [anchor.id, anchor.getBoundingClientRect().top],
    lineup: one("#lineup")?.parentElement.scrollTop,
  }));
});

function restore(place) {
  history.scrollRestoration = "manual";
  for (const id of place.open) if (document.getElementById(id)) open(document.getElementById(id));
  search.value = place.search;
  for (const button of all("#alarms button")) button.ariaPressed = String(place.alarms.includes(button.dataset.alarm));
  filter();
  if (place.sorted && rows.size) sort(...place.sorted);
  if (rows.size) one("#lineup").parentElement.scrollTop = place.lineup;
  const anchor = place.anchor && document.getElementById(place.anchor[0]);
  const scroll = () => scrollTo(0, anchor ? scrollY + anchor.getBoundingClientRect().top - place.anchor[1] : 0);
  scroll();
  addEventListener("load", scroll); // by then the browser has gone to the address's fragment
}

addEventListener("hashchange", () => reveal(location.hash));
const place = performance.getEntriesByType("navigation")[0]?.type !== "navigate" && sessionStorage.getItem(location.pathname);
if (place) restore(JSON.parse(place));
else reveal(location.hash);
