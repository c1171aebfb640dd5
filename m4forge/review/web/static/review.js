// The live page. It calls nothing saved until the server has confirmed it.

import { call, loadImages, preloadImages } from "./api.js";
import { askReason } from "./dialogs.js";
import { button, element, fill } from "./dom.js";
import { Editor } from "./editor.js";
import { askFilters } from "./filters.js";
import { LETTERS, letterFor } from "./letters.js";
import { PathEditor } from "./paths.js";
import { questionView } from "./question.js";
import { keyDetails, progressView } from "./reports.js";
import { Screen } from "./screen.js";
import { Unsaved } from "./unsaved.js";

const HELP = [
  ["1 to 9, 0", "Answer A to J (so do A to Z, and a to d)"],
  ["Enter, y", "Accept"],
  ["r", "Reject; then type a reason or its number, and Enter"],
  ["1, 2, 3", "After a mismatch: my slip, wrong key, ambiguous"],
  ["e", "Edit this item"],
  ["p", "Read and correct the reasoning paths"],
  ["n", "Write a new item on these images"],
  ["s", "Skip"],
  ["u", "Undo your last step"],
  ["Backspace", "Go back, and withdraw nothing"],
  ["f", "Filters"],
];
const COMMANDS = { Enter: accept, y: accept, r: reject, e: edit, p: correct, n: write, s: skip };
const GENERAL_COMMANDS = { u: undo, Backspace: back, f: filter };

const screen = new Screen(HELP, onKey);
const { viewer } = screen;
let state = null;
let editor = null;
let shownId = null;
let isNewcomer = true;
/** A reason that did not reach the server, to be offered again. */
let unsavedReason = "";
/** Set while an answer is on its way. An Enter typed right behind it accepts, if it matches. */
let answering = null;

function onKey(key) {
  if (!state) return false;
  if (editor) return key === "Escape" && (closeEditor(), true);
  const command = commandFor(key);
  if (answering) answering.thenAccept = command === accept;
  else if (command && !screen.isBusy) command();
  return Boolean(command);
}

function commandFor(key) {
  if (Object.hasOwn(GENERAL_COMMANDS, key)) return GENERAL_COMMANDS[key];
  if (!state.card) return null;
  if (Object.hasOwn(COMMANDS, key)) return COMMANDS[key];
  if (isMismatch()) return mismatchChoices()[Number(key) - 1]?.choose;
  const letter = letterFor(key);
  return letter && (() => answer(letter));
}

function isMismatch() {
  return Boolean(state.card?.key?.mismatch);
}

function mismatchChoices() {
  return Object.entries(state.mismatches).map(([reason, decision]) => ({
    label: `${reason}: ${decision}`,
    choose: () => decide(decision, reason),
  }));
}

function isInSight() {
  if (!viewer.isComplete) screen.say("An image is missing. Reload, skip or reject.", true);
  return viewer.isComplete;
}

async function answer(letter) {
  const { id, key, options } = state.card;
  if (screen.isBusy || key || LETTERS.indexOf(letter) >= options.length || !isInSight()) return;
  answering = { thenAccept: false };
  const isRecorded = await send("answer", { id, letter, aided: viewer.isAided }, "");
  const { thenAccept } = answering;
  answering = null;
  if (isRecorded && thenAccept && !isMismatch() && !state.card.key.flags.length) accept();
}

function accept() {
  if (!state.card.key) screen.say("Answer it first.", true);
  else if (isMismatch()) screen.say("Your answer is not the key. Say why: 1, 2 or 3.", true);
  else decide("accept", null);
}

function reject() {
  const onReason = (reason) => {
    unsavedReason = state.reasons.includes(reason) ? "" : reason;
    decide("reject", reason);
  };
  if (!screen.isBusy) askReason("Reject because", state.reasons, onReason, unsavedReason);
}

function decide(decision, reason) {
  if (decision === "accept" && !isInSight()) return;
  const { id } = state.card;
  send("decide", { id, decision, reason }, `Saved: ${decision}ed ${id}.`, state.upcoming);
}

function skip() {
  send("skip", { id: state.card.id }, state.card.said ? "" : "Skipped.", state.upcoming);
}

function undo() {
  if (!editor) send("undo", {}, "");
}

function back() {
  if (!editor) send("back", {}, "");
}

function filter() {
  if (editor || screen.isBusy) return;
  askFilters(state.filters, state.tasks, (filters) => send("start", filters, ""));
}

function edit() {
  const { id, question, context, options, key } = state.card;
  if (!key) return screen.say("Answer it first.", true);
  const saved = "Saved the edit. The new version needs a verdict.";
  openEditor({
    title: "Edit this item",
    draft: { question, context, options, key: key.letter },
    extra: ["Note", ""],
    unsaved: unsavedAs("edit"),
    onSave: (draft, note) => send("edit", { id, draft, note: note || null }, saved),
  });
}

function correct() {
  const { card } = state;
  if (!card.key) return screen.say("Answer it first.", true);
  if (!card.key.paths.length) return screen.say("It has no reasoning paths.", true);
  if (screen.isBusy) return;
  const onSave = (steps) => send("correct", { id: card.id, steps }, "Saved your corrections.");
  openForm(new PathEditor(card, { onSave, onCancel: closeEditor, unsaved: unsavedAs("correct") }));
  screen.panel.scrollTop = 0;
}

function write() {
  const { id } = state.card;
  openEditor({
    title: "New item on these images",
    draft: { question: "", context: "", options: ["", "", "", ""], key: "" },
    extra: ["Task", state.authoredTask],
    unsaved: unsavedAs("author"),
    onSave: (draft, task) => send("author", { id, draft, task }, `Saved a new item in ${task}.`),
  });
}

function unsavedAs(action) {
  return new Unsaved(`${state.reviewer} ${action} ${state.card.id}`);
}

function openEditor(form) {
  if (screen.isBusy) return;
  viewer.reset();
  openForm(new Editor(viewer, { ...form, onCancel: closeEditor }));
}

function openForm(form) {
  editor = form;
  fill(screen.panel, editor.node);
  editor.focus();
  screen.say(form.isRestored ? "This is what you had typed and not saved." : "");
}

function closeEditor() {
  screen.say("");
  render();
}

/** Resolves to true if the server did it. `upcoming` is put up meanwhile, and takes no input. */
function send(action, fields, confirmation, upcoming = null) {
  return screen.alone(async () => {
    screen.say("");
    const reply = call(action, { turn: state.turn, ...fields }).catch((error) => ({ error }));
    if (upcoming) {
      await putUp(upcoming);
      fill(screen.panel, questionView(upcoming, viewer, { onAnswer() {} }));
    }
    const { error, ...next } = await reply;
    if (error) {
      screen.say(error.message, true);
      // While the item is the same, what was typed about it can still be saved.
      if (editor && error.state?.card?.id === state.card.id) state = error.state;
      else if (error.state || upcoming) await show(error.state ?? state);
      return false;
    }
    unsavedReason = "";
    isNewcomer = false;
    if (editor) unsavedAs(action).forget();
    screen.say(next.undone ?? confirmation);
    await show(next, action === "answer" || action === "correct");
    return true;
  });
}

async function putUp(card) {
  const { id, images = [], marks = [] } = card ?? {};
  if (id && id === shownId && viewer.isComplete) return viewer.reset();
  viewer.show(images, await loadImages(images.map(({ file }) => file)), marks);
  shownId = id;
  screen.toTop();
}

async function show(next, isSameItem = false) {
  if (!isSameItem) await putUp(next.card);
  state = next;
  screen.guidelines = state.guidelines;
  render();
  preloadImages([state.card, state.upcoming].flatMap((card) => card?.images ?? []));
  if (!isSameItem) showProgress();
  // After a match there is nothing new to take in, so Enter may follow at once.
  if (!isSameItem || isMismatch()) await screen.glance();
}

async function showProgress() {
  const progress = await call("progress").catch(() => null);
  if (progress) fill(screen.status, progressView(state.reviewer, state.filters, progress));
}

function render() {
  editor?.close();
  editor = null;
  const steps = [button("⌫", "Back", back), button("u", "Undo", undo)];
  fill(screen.tools, steps, button("f", "Filters", filter));
  const { card } = state;
  if (!card) {
    const again = button(null, "Look again", () => send("start", state.filters, ""));
    const hint = "Looking again brings back what you skipped, and what others have let go.";
    fill(screen.panel, element("h1", {}, "Nothing is waiting."), element("p", {}, hint), again);
    return;
  }
  const { key } = card;
  viewer.setMarks(card.marks);
  viewer.setNames(key?.names ?? []);
  const commands = [
    key && !isMismatch() && button("Enter", "Accept", accept, "button.primary"),
    button("r", "Reject", reject),
    button("s", card.said ? "Go on" : "Skip", skip),
    key && button("e", "Edit", edit),
    key?.paths.length > 0 && button("p", "Reasoning", correct),
    button("n", "New", write),
  ];
  fill(
    screen.panel,
    isNewcomer && element("p.intro", {}, state.instructions),
    card.said && element("p.intro", {}, `You ${card.said}ed it. A new verdict replaces that.`),
    questionView(card, viewer, { chosen: key?.choice, key: key?.letter, onAnswer: answer }),
    element("div.actions", {}, key && outcomeView(key), element("div.row", {}, commands)),
    key && keyDetails(key),
  );
  const hasDoubts = isMismatch() || key?.flags.length || key?.verdicts.length;
  // Doubts must be seen before the verdict, and a new question from its start.
  screen.panel.scrollTop = hasDoubts ? screen.panel.scrollHeight : 0;
}

function outcomeView({ choice, letter, rules }) {
  if (isMismatch()) {
    const choiceButton = ({ label, choose }, at) => button(`${at + 1}`, label, choose);
    return [
      element("p.outcome.mismatch", {}, `You answered ${choice}; the key is ${letter}. Why?`),
      element("div.stack", {}, mismatchChoices().map(choiceButton)),
    ];
  }
  const ruling = rules && " Your ruling outranks the votes.";
  const told = choice === letter ? `${letter} matches the key.` : `The key is ${letter}.`;
  return element("p.outcome", {}, told, ruling);
}

screen.alone(async () => {
  try {
    await show(await call("state"));
  } catch (error) {
    screen.say(error.message, true);
  }
});
