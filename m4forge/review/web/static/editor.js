// The form for correcting an item or writing one. The text is the truth, and boxes follow it.

import { boxesIn, withBox } from "./boxes.js";
import { button, element, fill, labelled } from "./dom.js";
import { cursorFor, draggedBox, gripAt } from "./dragging.js";
import { formView } from "./form.js";
import { LETTERS } from "./letters.js";
import { badge } from "./question.js";

const HINT =
  "Drag on an image to draw a box for the selected option. Drag a box to move it, or its edge " +
  "to resize it. Alt+drag draws over other boxes; Shift+drag pans. A blank option is left out.";

export class Editor {
  #rows = [];
  #selected = 0;
  #list = element("div.stack");
  #together = element("input", { type: "checkbox", checked: true });

  /** `extra` is one more field, as [label, value]. `onSave` gets the draft and that value. */
  constructor(viewer, { title, draft: original, extra, unsaved, onSave, onCancel }) {
    const opened = [original, extra[1]];
    const [draft, extraText] = unsaved.value ?? opened;
    this.isRestored = Boolean(unsaved.value);
    this.viewer = viewer;
    this.question = element("textarea", { value: draft.question, rows: 5 });
    const context = element("textarea", { value: draft.context, rows: 2 });
    const extraInput = element("input", { value: extraText });
    const typed = () => {
      const options = this.#rows.map(({ text }) => text.value);
      const key = LETTERS[this.#rows.findIndex((row) => row.isKey.checked)] ?? "";
      const written = { question: this.question.value, context: context.value, options, key };
      return [written, extraInput.value.trim()];
    };
    this.keep = () => unsaved.keep(typed(), opened);
    this.node = formView(
      { save: () => onSave(...typed()), cancel: onCancel, unsaved, keep: this.keep },
      element("h2", {}, title),
      labelled("Question", this.question),
      labelled("Context", context),
      this.#list,
      button(null, "Add an option", () => this.#addRow("", false)?.focus()),
      element("p.context", {}, HINT),
      labelled("Equal boxes of an option move together", this.#together),
      labelled(extra[0], extraInput),
    );
    draft.options.forEach((text, index) => this.#addRow(text, LETTERS[index] === draft.key));
    this.#select(0);
    viewer.onGrab = (pane, down) => this.#grab(pane, down);
    viewer.node.onpointermove = (event) => {
      const pane = viewer.panes.find(({ node }) => node.contains(event.target));
      if (pane && !event.buttons) pane.window.style.cursor = cursorFor(this.#gripAt(pane, event));
    };
  }

  focus() {
    this.question.focus();
  }

  close() {
    this.viewer.onGrab = this.viewer.node.onpointermove = null;
    for (const pane of this.viewer.panes) pane.window.style.cursor = "";
  }

  #addRow(value, checked) {
    const index = this.#rows.length;
    const letter = LETTERS[index];
    if (!letter) return null;
    const text = element("textarea", { value, rows: 2, ariaLabel: `Option ${letter}` });
    text.onfocus = text.oninput = () => this.#select(index);
    const isKey = element("input", { type: "radio", name: "key", checked });
    isKey.ariaLabel = `${letter} is the key`;
    const keyLabel = element("label", {}, isKey, "key");
    const node = element("div.draft-option", {}, badge(letter), text, keyLabel);
    this.#rows.push({ node, text, isKey });
    fill(this.#list, this.#rows.map((row) => row.node));
    return text;
  }

  #boxesOf(index) {
    return boxesIn(this.#rows[index].text.value, this.viewer.panes.length);
  }

  #select(selected) {
    this.#selected = selected;
    this.#rows.forEach(({ node }, index) => node.classList.toggle("selected", index === selected));
    const marksOf = (_, at) => this.#boxesOf(at).map((box) => ({ ...box, letter: LETTERS[at] }));
    this.viewer.setMarks(this.#rows.flatMap(marksOf));
  }

  #gripAt(pane, event) {
    return event.altKey ? null : gripAt(pane, event, LETTERS[this.#selected]);
  }

  #grab(pane, down) {
    const grip = this.#gripAt(pane, down);
    const index = grip ? LETTERS.indexOf(grip.mark.letter) : this.#selected;
    const { text } = this.#rows[index];
    const before = text.value;
    const boxes = this.#boxesOf(index);
    // Drawing replaces the option's box in that image, if it has one.
    const target = grip?.mark ?? boxes.find(({ image }) => image === pane.index);
    const isMoved = ({ nth, box }) =>
      nth === target.nth || (this.#together.checked && `${box}` === `${target.box}`);
    const places = target ? boxes.filter(isMoved).map(({ nth }) => nth) : [undefined];
    this.#select(index);
    // The focus stays in the form, so that Ctrl+S saves after a drag.
    down.preventDefault();
    text.focus({ preventScroll: true });
    return (move) => {
      const box = draggedBox(pane, grip, down, move);
      const rewrite = (written, nth) => withBox(written, nth, pane.index, box);
      text.value = box ? places.reduce(rewrite, before) : before;
      this.#select(index);
      this.keep();
    };
  }
}
