// The options' letters, their colours, and the keys that answer them.

export const LETTERS = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];
const DIGITS = [..."1234567890"];
const COLOURS = ["#ffd60a", "#22d3ee", "#ff7ad9", "#7cf25a", "#ff9f43", "#b7a4ff"];

export const colourOf = (letter) => COLOURS[LETTERS.indexOf(letter) % COLOURS.length];

export function letterFor(key) {
  if (DIGITS.includes(key)) return LETTERS[DIGITS.indexOf(key)];
  return /^[A-Za-d]$/.test(key) ? key.toUpperCase() : null;
}
