// The packet's page: answer, object, go back and forth, save. It never learns a key.

import { askReason } from "../../web/static/dialogs.js";
import { button, element, fill } from "../../web/static/dom.js";
import { LETTERS, letterFor } from "../../web/static/letters.js";
import { questionView } from "../../web/static/question.js";
import { Screen } from "../../web/static/screen.js";
import { Responses } from "./responses.js";

const HELP = [
  ["1 to 9, 0", "Answer A to J and go on (so do A to Z, and a to d)"],
  ["r", "Object to this item; then type a reason or its number, and Enter"],
  ["s, →", "Next item"],
  ["u, ←", "Previous item, to change what you said"],
];
const INSTRUCTIONS =
  "Answer each question from the images alone. Object to one that has no clear answer or is " +
  "otherwise faulty. You can go back at any time. At the end, save your answers and send the file.";
const NOT_KEPT = "This browser does not keep your progress. Save your answers before you leave.";
// Longer than this is a break, not the work on an item.
const LONGEST_LOOK_SECONDS = 300;

const packet = JSON.parse(document.getElementById("packet").textContent);
const { cards } = packet;
const responses = new Responses(packet);
const screen = new Screen(HELP, onKey);
/** One past the last card is the closing page. */
let position = 0;
let shownAt = 0;

function onKey(key) {
  const letter = letterFor(key);
  if (letter) answer(letter);
  else if (key === "r") object();
  else if (key === "s" || key === "ArrowRight") goTo(position + 1);
  else if (key === "u" || key === "ArrowLeft") goTo(position - 1);
  else return false;
  return true;
}

function answer(letter) {
  const text = cards[position]?.options[LETTERS.indexOf(letter)];
  if (text === undefined) return;
  if (!screen.viewer.isComplete) return screen.say("An image is missing. Skip or object.", true);
  const aided = screen.viewer.isAided || Boolean(responses.of(cards[position].id)?.aided);
  record({ answer: text, aided }, `Item ${position + 1}: you answered ${letter}.`, position + 1);
}

function object() {
  if (screen.isBusy || !cards[position]) return;
  askReason("Object because", packet.reasons, (objection) =>
    record({ objection }, "Objection noted. Answer too if you can, or go on.", position),
  );
}

function record(changes, confirmation, next) {
  if (screen.isBusy) return;
  const seconds = Math.min(Math.round(performance.now() - shownAt) / 1000, LONGEST_LOOK_SECONDS);
  responses.change(cards[position].id, changes, seconds);
  screen.say(responses.areKept ? confirmation : NOT_KEPT, !responses.areKept);
  goTo(next);
}

function firstOpen() {
  const index = cards.findIndex(({ id }) => !responses.has(id));
  return index < 0 ? cards.length : index;
}

function goTo(index) {
  if (index < 0 || index > cards.length) return;
  screen.alone(async () => {
    const { images = [], marks = [] } = cards[index] ?? {};
    screen.viewer.show(images, await Promise.all(images.map(decoded)), marks);
    position = index;
    shownAt = performance.now();
    render();
    await screen.glance();
  });
}

function decoded({ file }) {
  const text = atob(packet.images[file]);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  return createImageBitmap(new Blob([bytes])).catch(() => null);
}

function save() {
  screen.say(`Send ${responses.download()}, from your downloads, to whoever sent you this page.`);
}

function render() {
  const done = cards.filter(({ id }) => responses.has(id)).length;
  fill(
    screen.status,
    element("b", {}, packet.reviewer),
    cards[position] && element("span", {}, `Item ${position + 1}`),
    element("progress", { max: cards.length, value: done }),
    element("span.context", {}, `${done} of ${cards.length} done`),
  );
  fill(screen.panel, cards[position] ? cardView(cards[position]) : closingView(done));
  screen.toTop();
}

function cardView(card) {
  const { answer: given, objection } = responses.of(card.id) ?? {};
  const chosen = LETTERS[card.options.indexOf(given)];
  const withdraw = () => record({ objection: null }, "Objection withdrawn.", position);
  return [
    !responses.all.length && element("p.intro", {}, INSTRUCTIONS),
    questionView(card, screen.viewer, { chosen, onAnswer: answer }),
    objection && element("p.flag", {}, `You object: ${objection}`),
    element(
      "div.row",
      {},
      button("u", "Back", () => goTo(position - 1)),
      button("s", "Next", () => goTo(position + 1)),
      objection ? button(null, "Withdraw the objection", withdraw) : button("r", "Object", object),
    ),
  ];
}

function closingView(done) {
  const open = cards.length - done;
  return [
    element("h1", {}, open ? `Still open: ${open} of ${cards.length}.` : "That was the last one."),
    element("p", {}, "Save your answers, and send the file to whoever sent you this page."),
    element(
      "div.row",
      {},
      button("u", "Back", () => goTo(position - 1)),
      open > 0 && button(null, "Go to the first open item", () => goTo(firstOpen())),
    ),
  ];
}

screen.guidelines = packet.guidelines;
fill(screen.tools, button(null, "Save answers", save, "button.primary"));
addEventListener("beforeunload", (event) => responses.areKept || event.preventDefault());
goTo(firstOpen());
