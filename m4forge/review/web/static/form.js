// What the forms share: saving by key or by button, closing, and keeping what was typed.

import { button, element } from "./dom.js";

export function formView({ save, cancel, unsaved, keep }, ...content) {
  const onkeydown = (event) => {
    if (!["s", "Enter"].includes(event.key) || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (!event.repeat) save();
  };
  const commands = [
    button("Ctrl+S", "Save", save, "button.primary"),
    button("Esc", "Close", cancel),
    button(null, "Discard", () => (unsaved.forget(), cancel())),
  ];
  const actions = element("div.actions", {}, element("div.row", {}, commands));
  return element("div.editor", { onkeydown, oninput: keep, tabIndex: -1 }, content, actions);
}
