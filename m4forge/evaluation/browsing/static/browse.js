// A contact sheet of the items that match the filters, or one of them in the reviewer's view.

import { addressOf, get, here } from "./address.js";
import { button, dropDown, element, fill, labelled } from "./dom.js";
import { badge, questionView } from "./question.js";
import { keyDetails } from "./reports.js";
import { Screen } from "./screen.js";

const HELP = [
  ["←, →", "The page or item before, and the next"],
  ["s", "Back to the contact sheet"],
  ["/", "Search"],
];
const LABELS = { task: "Task", status: "Status", difficulty: "Difficulty", missed: "Missed by" };
const TYPING_MS = 250;

const screen = new Screen(HELP, onKey);
const sheet = element("section.sheet", { ariaLabel: "Contact sheet" });
const warning = element("p.warning", { role: "alert" });
const search = element("input", { type: "search" });
const position = element("span.position");
const movers = {
  s: button("s", "Sheet", () => onKey("s")),
  ArrowLeft: button(null, "Previous", () => onKey("ArrowLeft")),
  ArrowRight: button(null, "Next", () => onKey("ArrowRight")),
};
let about, controls, typing;
/** By key: where it leads from what is shown, if anywhere. */
let moves = {};
let loading = new AbortController();
/** How far the sheet was scrolled when an item was opened from it. */
let left = {};

function onKey(key) {
  if (key === "/") search.focus();
  else if (moves[key]) go(moves[key]);
  else return false;
  return true;
}

function go(changes) {
  location.hash = addressOf({ ...here(), ...changes });
}

function filter() {
  typing = clearTimeout(typing);
  const values = Object.entries(controls).map(([name, { value }]) => [name, value]);
  go({ ...Object.fromEntries(values), page: null, item: null });
}

function layOut() {
  const lists = Object.entries(about.choices).map(([name, values]) => [
    name,
    dropDown([["", name === "missed" ? "–" : "all"], ...values.map((one) => [one, one])], ""),
  ]);
  controls = { search, ...Object.fromEntries(lists) };
  for (const [name, list] of lists) {
    Object.assign(list, { onchange: filter, disabled: !about.choices[name].length });
  }
  search.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(filter, TYPING_MS);
  };
  document.title = `${about.name} ${about.version}`;
  screen.guidelines = about.guidelines;
  fill(
    screen.status,
    element("b", {}, document.title),
    labelled("Search", search),
    lists.map(([name, list]) => labelled(LABELS[name], list)),
  );
}

/** What is asked for later takes the place of what is still on its way. */
async function show() {
  loading.abort();
  const { signal } = (loading = new AbortController());
  const { item, page, of, ...filters } = here();
  if (document.body.dataset.view === "sheet") left.top = [sheet.scrollTop, scrollY];
  document.body.ariaBusy = "true";
  try {
    if (!about) {
      about = await get("/api/about", signal);
      layOut();
    }
    for (const [name, control] of Object.entries(controls)) {
      // Letters typed since are not yet in the address.
      if (control !== search || !typing) control.value = filters[name] ?? "";
    }
    const isOther = of && of !== about.name && !`${of} `.startsWith(`${document.title} `);
    fill(warning, isOther && `That link is for ${of}, but this is ${document.title}.`);
    const query = new URLSearchParams(filters);
    if (item) await showItem(`/api/items/${encodeURIComponent(item)}?${query}`, signal);
    else await showSheet(`/api/sheets/${Math.max(1, parseInt(page) || 1)}?${query}`, signal);
  } catch (error) {
    if (signal.aborted) return;
    fill(warning, warning.textContent, " ", error.message);
    fill(sheet);
    present("sheet", null, item ? { s: { item: null } } : {});
  }
  document.body.ariaBusy = "false";
}

async function showSheet(path, signal) {
  const { total, page, pages, tiles } = await get(path, signal);
  fill(sheet, total ? tiles.map((tile) => tileOf(tile, signal)) : "No item matches.");
  const jump = element("input", { type: "number", min: 1, max: pages, value: page });
  Object.assign(jump, { ariaLabel: "Page", onchange: () => go({ page: jump.value }) });
  const count = `${total.toLocaleString("en")} item${total === 1 ? "" : "s"}`;
  present("sheet", ["Page ", jump, ` of ${pages.toLocaleString("en")} · ${count}`], {
    ArrowLeft: page > 1 && { page: page - 1 },
    ArrowRight: page < pages && { page: page + 1 },
  });
  const [inner, outer] = left.path === path ? left.top : [0, 0];
  sheet.scrollTop = inner;
  scrollTo(0, outer);
  left = { path };
}

function tileOf({ number, id, question, letter, answer }, signal) {
  const canvas = element("canvas", { ariaHidden: "true" });
  const paint = (bitmap) => {
    Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
    canvas.getContext("2d").drawImage(bitmap, 0, 0);
    canvas.classList.add("painted");
  };
  const explain = ({ message }) =>
    signal.aborted || canvas.replaceWith(element("p.flag", {}, message));
  get(`/tiles/${number}`, signal).then(paint, explain);
  return element(
    "a.tile",
    { href: addressOf({ ...here(), item: id }) },
    canvas,
    element("span.context", { dir: "auto", title: question }, question),
    element("span", { title: answer }, badge(letter), " ", element("bdi", {}, answer)),
  );
}

async function showItem(path, signal) {
  const found = await get(path, signal);
  const { card, letter, place, total } = found;
  const failures = new Set();
  const note = ({ message }) => void failures.add(message);
  const load = (_, index) => get(`/images/${found.number}/${index}`, signal).catch(note);
  const bitmaps = await Promise.all(card.images.map(load));
  signal.throwIfAborted();
  present("item", `Item ${place.toLocaleString("en")} of ${total.toLocaleString("en")}`, {
    ArrowLeft: found.previous && { item: found.previous },
    ArrowRight: found.next && { item: found.next },
    s: { item: null, page: found.page },
  });
  screen.viewer.show(card.images, bitmaps, card.marks);
  screen.viewer.setNames(found.names);
  screen.say([...failures].join(" "), true);
  fill(
    screen.panel,
    questionView(card, screen.viewer, { chosen: null, key: letter, onAnswer() {} }),
    element("p.context", {}, found.facts.filter(Boolean).join(" · ")),
    keyDetails({ ...found, verdicts: [] }),
    found.replies.map((reply) => replyOf(reply, letter)),
  );
  screen.panel.scrollTop = 0;
  scrollTo(0, 0);
}

function replyOf({ model, outcome, letter, text, is_miss: isMiss }, key) {
  // With --circular, the reply that is shown is to the options in this order.
  const when = letter === key && outcome !== "right" ? " in another order" : "";
  const tone = isMiss ? ".mismatch" : outcome === "right" ? ".outcome" : "";
  const verdict = element(`span${tone}`, {}, outcome + when);
  return element(
    "div.reply",
    {},
    element("p", {}, letter && badge(letter), " ", element("b", {}, model), " ", verdict),
    element("p.prose", { dir: "auto" }, text),
  );
}

function present(view, where, leads) {
  moves = leads;
  document.body.dataset.view = view;
  for (const [key, mover] of Object.entries(movers)) mover.disabled = !moves[key];
  fill(position, where);
}

fill(screen.tools, Object.values(movers), position);
screen.status.parentNode.append(warning);
document.body.append(sheet);
addEventListener("hashchange", show);
// Another tab has opened the printed link.
addEventListener("storage", () => location.reload());
show();
