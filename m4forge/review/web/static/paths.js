// The form in which a reviewer reads an item's reasoning paths and corrects their steps.

import { button, element, labelled } from "./dom.js";
import { formView } from "./form.js";
import { LETTERS } from "./letters.js";

const HINT = "Name an option by its text, as letters are dealt anew.";

export class PathEditor {
  /** `onSave` gets the steps that were changed, each as [path, step, text], counting from 1. */
  constructor({ question, options, key }, { onSave, onCancel, unsaved }) {
    const fields = [];
    const restored = unsaved.value;
    const typed = () => fields.map(({ input }) => input.value);
    const keep = () => unsaved.keep(typed(), fields.map(({ shown }) => shown));
    this.isRestored = Boolean(restored);
    const stepView = (step, path, place) => {
      const input = element("textarea", { value: step.text, rows: 2 });
      const label = labelled(`${path}.${place} ${step.type}`, input);
      fields.push({ path, place, input, shown: input.value });
      input.value = restored?.[fields.length - 1] ?? input.value;
      if (!step.correctedBy) return label;
      const restore = () => {
        input.value = step.original;
        input.focus();
        keep();
      };
      const was = `Corrected by ${step.correctedBy}. The model wrote: ${step.original}`;
      const note = [element("p.context", {}, was), button(null, "Restore", restore)];
      return [label, element("div.was", {}, note)];
    };
    const pathView = ({ label, model, steps }, at) => [
      element("h2", {}, `Path ${at + 1} `, element("small.about", {}, `${label} (${model})`)),
      steps.map((step, index) => stepView(step, at + 1, index + 1)),
    ];
    const save = () => {
      const changed = fields.filter(({ input, shown }) => input.value !== shown);
      onSave(changed.map(({ path, place, input }) => [path, place, input.value]));
    };
    this.node = formView(
      { save, cancel: onCancel, unsaved, keep },
      element("p.context", {}, question.replace(/^image \d+: <image>\n|<image>/gim, "").trim()),
      element("p.outcome", {}, `Key: ${options[LETTERS.indexOf(key.letter)]}`),
      key.paths.map(pathView),
      element("p.context", {}, HINT),
    );
  }

  focus() {
    this.node.focus({ preventScroll: true });
  }

  close() {}
}
