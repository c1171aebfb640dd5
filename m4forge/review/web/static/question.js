// An item's text and options. Pointing at an option lights up its boxes.

import { hasBoxes, imagesNamedIn } from "./boxes.js";
import { button, element } from "./dom.js";
import { LETTERS, colourOf } from "./letters.js";

/** `chosen` and `key` are letters, or null. */
export function questionView(card, viewer, { chosen, key, onAnswer }) {
  let shown = 0;
  // Lines that only place an image say nothing that the captions don't.
  const numbered = (text) =>
    text
      .replace(/<image>/g, () => `(image ${++shown})`)
      .replace(/^image (\d+): \(image \1\)\n/gim, "");
  const [context, question] = [card.context, card.question].map(numbered);
  // Where the question leaves its own images unmarked, the options have the last ones.
  shown ||= Math.max(0, card.images.length - (card.options.join().split("<image>").length - 1));

  const options = card.options.map(numbered).map((text, index) => {
    const letter = LETTERS[index];
    const tags = [letter === chosen && "your answer", letter === key && "key"].filter(Boolean);
    const tag = tags.length > 0 && element("small.tag", {}, tags.join(", "));
    const label = element("span", { dir: "auto" }, text, tag);
    const node = button(null, [badge(letter), label], () => onAnswer(letter), "button.option");
    node.dataset.letter = letter;
    node.classList.toggle("chosen", letter === chosen);
    node.classList.toggle("key", letter === key);
    const images = hasBoxes(text) ? [] : imagesNamedIn(text);
    // On a move, not on entry: a resting pointer must not single out an option of the next item.
    node.onpointermove = node.onfocus = () => viewer.light(letter, images);
    node.onpointerleave = node.onblur = () => viewer.light(null);
    return node;
  });
  return [
    element("p.about", {}, `${card.task} · ${card.id}`),
    context && element("p.context", { dir: "auto" }, context),
    element("h1.question", { dir: "auto" }, question),
    element("div.options", {}, options),
  ];
}

export function badge(letter) {
  const node = element("b.badge", {}, letter);
  node.style.background = colourOf(letter);
  return node;
}
