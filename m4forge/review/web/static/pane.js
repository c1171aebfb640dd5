// One image with its boxes, and the part of it that is in view.

import { clamp, element, fill } from "./dom.js";
import { LETTERS, colourOf } from "./letters.js";

const MOST_ZOOM = 32;
// Room for the outline of a box that touches the image's edge.
const RIM = 6;
// A box that is zoomed to keeps enough around it to be recognised.
const SHARE_OF_PANE = 0.7;
const MOST_ZOOM_TO_BOX = 4;

export class Pane {
  marks = [];
  /** The zoom, and the point at the pane's centre as shares of the image. */
  view = { zoom: 1, x: 0.5, y: 0.5 };

  constructor(index, [width, height], bitmap) {
    Object.assign(this, { index, width, height, bitmap });
    this.canvas = element("canvas", { width, height, role: "img" });
    this.canvas.ariaLabel = `Image ${index + 1}`;
    this.boxes = element("div.boxes");
    this.frame = element("div.frame", {}, this.canvas, this.boxes);
    this.window = element("div.window", {}, this.frame);
    this.caption = element("figcaption");
    this.node = element("figure.pane", {}, this.caption, this.window);
  }

  paint(pixels) {
    const context = this.canvas.getContext("2d");
    context.clearRect(0, 0, this.width, this.height);
    if (pixels) context.putImageData(pixels, 0, 0);
    else if (this.bitmap) context.drawImage(this.bitmap, 0, 0, this.width, this.height);
  }

  /** Options that share a box get one outline, with all their letters. */
  setMarks(marks) {
    this.marks = marks;
    const shared = new Map();
    for (const { letter, box, drawn } of marks) {
      const letters = [...(shared.get(`${box}`)?.letters ?? []), letter];
      shared.set(`${box}`, { box, letters, drawn });
    }
    fill(this.boxes, [...shared.values()].map((each) => this.#outline(each)));
  }

  light(letter) {
    for (const box of this.boxes.children) {
      const isLit = box.dataset.letters.includes(letter ?? "-");
      box.classList.toggle("lit", isLit);
      box.classList.toggle("dim", Boolean(letter) && !isLit);
    }
  }

  /** Screen pixels for each of the image's. */
  get scale() {
    return this.#fit * this.view.zoom;
  }

  pointAt({ clientX, clientY }) {
    const { left, top } = this.frame.getBoundingClientRect();
    return [(clientX - left) / this.scale, (clientY - top) / this.scale];
  }

  /** `from` is the spot that stays still: screen pixels from the pane's centre. */
  zoomBy(factor, from) {
    const before = this.scale;
    this.view.zoom = clamp(this.view.zoom * factor, 1, MOST_ZOOM);
    this.panBy(...from.map((offset) => offset * (1 - this.scale / before)));
  }

  panBy(right, down) {
    this.view.x -= right / (this.width * this.scale);
    this.view.y -= down / (this.height * this.scale);
    this.place();
  }

  /** With no boxes, the whole image. */
  zoomTo(boxes) {
    this.view = { zoom: 1, x: 0.5, y: 0.5 };
    if (boxes.length) {
      const [x1, y1, x2, y2] = [Math.min, Math.min, Math.max, Math.max].map((pick, side) =>
        pick(...boxes.map((box) => box[side])),
      );
      const { clientWidth, clientHeight } = this.window;
      const filling = Math.min(clientWidth / (x2 - x1), clientHeight / (y2 - y1)) / this.#fit;
      this.view = {
        zoom: clamp(filling * SHARE_OF_PANE, 1, MOST_ZOOM_TO_BOX),
        x: (x1 + x2) / 2 / this.width,
        y: (y1 + y2) / 2 / this.height,
      };
    }
    this.place();
  }

  place() {
    const { view, scale } = this;
    if (!scale) return;
    const { clientWidth, clientHeight } = this.window;
    const [width, height] = [this.width * scale, this.height * scale];
    const inside = (centre, half) => (half >= 0.5 ? 0.5 : clamp(centre, half, 1 - half));
    view.x = inside(view.x, clientWidth / 2 / width);
    view.y = inside(view.y, clientHeight / 2 / height);
    Object.assign(this.frame.style, {
      left: `${clientWidth / 2 - view.x * width}px`,
      top: `${clientHeight / 2 - view.y * height}px`,
      width: `${width}px`,
      height: `${height}px`,
    });
  }

  get #fit() {
    const [across, down] = [this.window.clientWidth, this.window.clientHeight];
    return Math.max(0, Math.min((across - RIM) / this.width, (down - RIM) / this.height));
  }

  #outline({ box: [x1, y1, x2, y2], letters, drawn }) {
    const isRun = letters.length > 2 && LETTERS.join("").includes(letters.join(""));
    const label = isRun ? `${letters[0]}–${letters.at(-1)}` : letters.join(" ");
    const node = element("div.box", {}, element("span", {}, label));
    node.dataset.letters = letters.join("");
    node.classList.toggle("drawn", Boolean(drawn));
    // A label would hide too much of a small box; outside a large one, it can pass for another's.
    if ((x2 - x1) * (y2 - y1) > (this.width * this.height) / 40) node.classList.add("within");
    else if (y1 < this.height / 20) node.classList.add("below");
    node.style.setProperty("--colour", letters.length > 1 ? "#fff" : colourOf(letters[0]));
    Object.assign(node.style, {
      left: `${(100 * x1) / this.width}%`,
      top: `${(100 * y1) / this.height}%`,
      width: `${(100 * (x2 - x1)) / this.width}%`,
      height: `${(100 * (y2 - y1)) / this.height}%`,
    });
    return node;
  }
}
