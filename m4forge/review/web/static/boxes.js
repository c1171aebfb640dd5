// Reads boxes from an option's text and writes them back. It follows m4forge/audit/places.py.

const NUMBER = String.raw`\s*(-?\d{1,6}(?:\.\d+)?)\s*`;
const BOX = new RegExp(
  String.raw`[\[(]${NUMBER},${NUMBER}(?:,|\)\s*,\s*\()${NUMBER},${NUMBER}[\])]`,
  "g",
);
const ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"];
const IMAGE = "(?:image|figure|picture|photo|img)";
const NAMED = new RegExp(
  String.raw`\b${IMAGE}[\s_#-]*([1-9]\d?)\b|\b(${ORDINALS.join("|")})\s+${IMAGE}\b`,
  "gi",
);

const boxText = (box) => `[${box.join(", ")}]`;

export function imagesNamedIn(text) {
  return [...text.matchAll(NAMED)].map(([, number, ordinal]) =>
    number ? number - 1 : ORDINALS.indexOf(ordinal.toLowerCase()),
  );
}

export const hasBoxes = (text) => text.search(BOX) >= 0;

/** Each as {image, box, nth}, where nth is its place among the text's boxes. */
export function boxesIn(text, imageCount) {
  const boxes = [...text.matchAll(BOX)].map((match) => match.slice(1).map(Number));
  const named = imagesNamedIn(text);
  const imageOf = (nth) => {
    if (named.length === boxes.length) return named[nth];
    if (boxes.length === imageCount) return nth;
    if (named.length === 1) return named[0];
    return imageCount === 1 ? 0 : undefined;
  };
  return boxes
    .map((box, nth) => ({ image: imageOf(nth), box, nth }))
    .filter(({ image }) => image < imageCount);
}

/** Replaces the nth box, or adds one if there is no nth. */
export function withBox(text, nth, image, box) {
  if (nth === undefined) {
    const joint = hasBoxes(text) ? " and " : " ";
    return `${text.trim()}${joint}${boxText(box)} in image ${image + 1}`.trim();
  }
  let seen = 0;
  return text.replace(BOX, (old) => (seen++ === nth ? boxText(box) : old));
}
