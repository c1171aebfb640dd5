// Windows over the page. While one is open, keys go to it alone, and Esc closes it.

import { button, element, labelled } from "./dom.js";

export function openDialog(title, ...content) {
  const close = button("Esc", "Close", () => dialog.close());
  const heading = element("header", {}, element("h2", {}, title), close);
  const dialog = element("dialog", { ariaLabel: title, tabIndex: -1 }, heading, content);
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  dialog.focus();
  return dialog;
}

export function showGuidelines(text) {
  openDialog("Guidelines", element("p.prose", {}, text || "This benchmark has no guidelines."));
}

export function showHelp(rows) {
  const row = ([keys, does]) => element("tr", {}, element("th", {}, keys), element("td", {}, does));
  openDialog("Help", element("table", {}, rows.map(row)));
}

/** Pixel for pixel, and with no boxes in the way. */
export function showFullSize(panes) {
  const figures = panes.map(({ index, width, height, bitmap }) => {
    const canvas = element("canvas", { width, height });
    if (bitmap) canvas.getContext("2d").drawImage(bitmap, 0, 0);
    return element("figure", {}, element("figcaption", {}, `Image ${index + 1}`), canvas);
  });
  openDialog("Full size", element("div.originals", {}, figures)).classList.add("wide");
}

/** Calls back with one of the reasons, or with what was typed. `typed` is text to start from. */
export function askReason(title, reasons, onReason, typed = "") {
  const give = (reason) => {
    if (!dialog.open || !reason) return;
    dialog.close();
    onReason(reason);
  };
  const input = element("input", { value: typed, maxLength: 2000 });
  // A number waits for Enter, as it may be the start of "2 cars are shown".
  const giveTyped = () => {
    const text = input.value.trim();
    give((/^\d$/.test(text) && reasons[text - 1]) || text);
  };
  input.onkeydown = (event) => {
    const isEnter = event.key === "Enter" && !event.isComposing;
    if (isEnter || (event.repeat && !input.value)) event.preventDefault();
    if (isEnter && !event.repeat) giveTyped();
  };
  const choices = reasons.map((reason, at) => button(`${at + 1}`, reason, () => give(reason)));
  const dialog = openDialog(
    title,
    element("div.stack", {}, choices),
    labelled("Or type a reason, or its number", input),
    button("Enter", "Give this reason", giveTyped, "button.primary"),
  );
  input.focus();
}
