// Turns a drag on an image into a box: a new one, or an old one moved or resized.

import { clamp } from "./dom.js";

const GRIP_PIXELS = 7;

/** The mark under the pointer, and which of its sides (x1, y1, x2, y2) are within grip. */
export function gripAt(pane, event, preferredLetter) {
  const point = pane.pointAt(event);
  const reach = GRIP_PIXELS / pane.scale;
  const area = ({ box: [x1, y1, x2, y2] }) => (x2 - x1) * (y2 - y1);
  const isUnder = ({ box }) =>
    point.every((at, axis) => at > box[axis] - reach && at < box[axis + 2] + reach);
  const under = pane.marks.filter(isUnder).sort((a, b) => area(a) - area(b));
  const mark = under.find(({ letter }) => letter === preferredLetter) ?? under[0];
  if (!mark) return null;
  const { box } = mark;
  // A small box keeps a middle to be moved by.
  const isGripped = (edge, side) => {
    const axis = side % 2;
    const inward = (point[axis] - edge) * (side < 2 ? 1 : -1);
    return inward < Math.min(reach, (box[axis + 2] - box[axis]) / 4);
  };
  return { mark, sides: box.map(isGripped) };
}

export function cursorFor(grip) {
  if (!grip) return "crosshair";
  const [west, north, east, south] = grip.sides;
  const compass = (north ? "n" : south ? "s" : "") + (west ? "w" : east ? "e" : "");
  return compass ? `${compass}-resize` : "move";
}

/** The box after a drag from `down` to `move`, in whole pixels inside the image; null if none. */
export function draggedBox(pane, grip, down, move) {
  const size = [pane.width, pane.height];
  const [from, to] = [down, move].map((event) => pane.pointAt(event));
  const shift = to.map((at, axis) => at - from[axis]);
  if (Math.hypot(...shift) * pane.scale < (grip ? 1 : GRIP_PIXELS)) return null;
  let edges = [...from, ...to];
  if (grip?.sides.includes(true)) {
    edges = grip.mark.box.map((edge, side) => edge + (grip.sides[side] ? shift[side % 2] : 0));
  } else if (grip) {
    const { box } = grip.mark;
    const step = shift.map((by, axis) => clamp(by, -box[axis], size[axis] - box[axis + 2]));
    edges = box.map((edge, side) => edge + Math.round(step[side % 2]));
  }
  const [xa, ya, xb, yb] = edges.map((edge, side) => clamp(Math.round(edge), 0, size[side % 2]));
  if (xa === xb || ya === yb) return null;
  return [Math.min(xa, xb), Math.min(ya, yb), Math.max(xa, xb), Math.max(ya, yb)];
}
