// The images side by side. They zoom and pan together, and can flicker or show their difference.

import { difference } from "./difference.js";
import { button, element, fill } from "./dom.js";
import { Pane } from "./pane.js";

const FLICKER_MS = 450;
const CAPTION_HEIGHT = 24;

export class Viewer {
  node = element("div.viewer");
  panes = [];
  /** While set, it gets the left button's drags: (pane, event) => what to do on each move. */
  onGrab = null;
  /** Whether these images have been flickered or subtracted. */
  isAided = false;
  #fingers = new Map();
  #mode = "plain";
  #zoomed = null;
  #names = [];
  #timer = null;
  #buttons = {
    zoom: button("z", "Zoom to regions", () => this.zoomToNext()),
    flicker: button("x", "Flicker", () => this.toggle("flicker")),
    difference: button("v", "Difference", () => this.toggle("difference")),
  };

  constructor() {
    new ResizeObserver(() => this.#arrange()).observe(this.node);
  }

  get buttons() {
    return Object.values(this.#buttons);
  }

  /** A bitmap is null if its image could not be loaded. */
  show(images, bitmaps, marks) {
    this.panes = images.map(({ size }, index) => new Pane(index, size, bitmaps[index]));
    this.panes.forEach((pane) => this.#listen(pane));
    fill(this.node, this.panes.map((pane) => pane.node));
    this.#names = [];
    this.#fingers.clear();
    this.isAided = false;
    this.#zoomed = null;
    this.setMarks(marks);
    this.#setMode("plain");
  }

  get isComplete() {
    return this.panes.every((pane) => pane.bitmap);
  }

  setMarks(marks) {
    for (const pane of this.panes) pane.setMarks(marks.filter(({ image }) => image === pane.index));
  }

  setNames(names) {
    this.#names = names;
    this.#caption();
  }

  /** `images` are those that the option stands for as a whole. */
  light(letter, images = []) {
    for (const pane of this.panes) {
      pane.light(letter ?? this.#zoomed);
      pane.node.classList.toggle("lit", images.includes(pane.index));
    }
  }

  toggle(mode) {
    if (this.panes.length > 1) this.#setMode(this.#mode === mode ? "plain" : mode);
  }

  reset() {
    this.#setMode("plain");
    this.#zoomTo(null);
  }

  /** After the last option's region comes the whole again. */
  zoomToNext() {
    const letters = [...new Set(this.panes.flatMap(({ marks }) => marks.map((m) => m.letter)))];
    this.#zoomTo(letters.sort()[letters.indexOf(this.#zoomed) + 1] ?? null);
  }

  #zoomTo(letter) {
    this.#zoomed = letter;
    const boxesOf = (pane) => pane.marks.filter((m) => m.letter === letter).map((m) => m.box);
    const leader = this.panes.find((pane) => boxesOf(pane).length);
    for (const pane of this.panes) {
      const isAlike = leader?.width === pane.width && leader?.height === pane.height;
      pane.zoomTo(boxesOf(isAlike && !pane.marks.length ? leader : pane));
    }
    this.light(null);
  }

  #setMode(mode) {
    this.#mode = this.node.dataset.mode = mode;
    this.isAided ||= mode !== "plain";
    for (const name of ["flicker", "difference"]) {
      this.#buttons[name].ariaPressed = String(mode === name);
    }
    const first = this.panes[0]?.bitmap;
    for (const pane of this.panes) {
      const isCompared = mode === "difference" && pane.index > 0 && first && pane.bitmap;
      pane.paint(isCompared && difference(first, pane.bitmap));
    }
    clearInterval(this.#timer);
    let tick = 0;
    const flip = () => {
      const front = this.panes[tick++ % this.panes.length];
      for (const pane of this.panes) pane.node.classList.toggle("front", pane === front);
    };
    flip();
    if (mode === "flicker") this.#timer = setInterval(flip, FLICKER_MS);
    this.#caption();
    this.#arrange();
  }

  #caption() {
    for (const { index, bitmap, caption } of this.panes) {
      const compared = this.#mode === "difference" && index > 0 ? ": difference from image 1" : "";
      const note = bitmap ? this.#names[index] : "could not be loaded";
      fill(caption, element("b", {}, `Image ${index + 1}${compared}`), note && ` ${note}`);
    }
  }

  /** In as many columns as show the most of the images. */
  #arrange() {
    const cells = this.#mode === "flicker" ? 1 : this.panes.length;
    const areaWith = (columns) => {
      const across = this.node.clientWidth / columns;
      const down = this.node.clientHeight / Math.ceil(cells / columns) - CAPTION_HEIGHT;
      const areas = this.panes.map(
        ({ width, height }) => width * height * Math.min(across / width, down / height) ** 2,
      );
      return areas.reduce((sum, area) => sum + area, 0);
    };
    let best = cells;
    for (let columns = cells - 1; columns > 0; columns--) {
      // Side by side is easier to compare, so it wins unless it is clearly smaller.
      if (areaWith(columns) > 1.2 * areaWith(best)) best = columns;
    }
    this.node.style.setProperty("--columns", best || 1);
    this.panes.forEach((pane) => pane.place());
  }

  #listen(pane) {
    const surface = pane.window;
    const zoomAt = (factor, x, y) => {
      const { left, top, width, height } = surface.getBoundingClientRect();
      const from = [x - left - width / 2, y - top - height / 2];
      this.panes.forEach((each) => each.zoomBy(factor, from));
    };
    const onWheel = (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      zoomAt(Math.exp(-pixels / 400), event.clientX, event.clientY);
    };
    // Two fingers zoom about the one that has not just moved.
    const pan = (move) => {
      const last = this.#fingers.get(move.pointerId);
      if (!last) return;
      this.#fingers.set(move.pointerId, move);
      const other = [...this.#fingers.values()].find((finger) => finger !== move);
      const step = (from, to) => [to.clientX - from.clientX, to.clientY - from.clientY];
      const reach = (finger) => Math.hypot(...step(other, finger)) || 1;
      if (other) return zoomAt(reach(move) / reach(last), other.clientX, other.clientY);
      this.panes.forEach((each) => each.panBy(...step(last, move)));
    };
    surface.addEventListener("wheel", onWheel, { passive: false });
    surface.ondblclick = () => this.#zoomTo(null);
    surface.onpointerdown = (down) => {
      if (down.button > 1) return;
      this.#fingers.set(down.pointerId, down);
      const isGrab = this.onGrab && down.button === 0 && !down.shiftKey && this.#fingers.size === 1;
      surface.setPointerCapture(down.pointerId);
      surface.onpointermove = isGrab ? this.onGrab(pane, down) : pan;
    };
    surface.onpointerup = surface.onpointercancel = ({ pointerId }) => {
      this.#fingers.delete(pointerId);
      if (!this.#fingers.size) surface.onpointermove = null;
    };
  }
}
