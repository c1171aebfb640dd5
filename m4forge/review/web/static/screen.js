// What the live page and the packet share: the layout, the viewing keys, and the input gate.

import { showFullSize, showGuidelines, showHelp } from "./dialogs.js";
import { button, element, fill } from "./dom.js";
import { Viewer } from "./viewer.js";

// Nobody takes in a new screen faster, so a press within this time was meant for the last one.
const GLANCE_MS = 250;

const VIEWING_HELP = [
  ["z", "Zoom to each option's region in turn"],
  ["x", "Flicker between the images"],
  ["v", "Show the difference from image 1"],
  ["o", "Open the images at full size, without boxes"],
  ["Wheel or pinch, drag, double click", "Zoom, pan and reset all images together"],
  ["g", "Guidelines"],
  ["?", "This help"],
  ["Esc", "Cancel, or go back to the plain view"],
];

export class Screen {
  viewer = new Viewer();
  status = element("div.status");
  tools = element("div.row");
  panel = element("div.panel");
  guidelines = "";
  #notice = element("p.notice", { role: "status" });
  #isBusy = false;

  /** `onKey(key)` returns true if it used the key. `help` lists those keys. */
  constructor(help, onKey) {
    const { viewer } = this;
    const keys = {
      z: () => viewer.zoomToNext(),
      x: () => viewer.toggle("flicker"),
      v: () => viewer.toggle("difference"),
      o: () => showFullSize(viewer.panes),
      g: () => showGuidelines(this.guidelines),
      "?": () => showHelp([...help, ...VIEWING_HELP]),
      Escape: () => viewer.reset(),
    };
    const general = [
      button("g", "Guidelines", keys.g),
      button("?", "Help", keys["?"]),
      button(null, "Light or dark", switchTheme),
    ];
    const viewing = element("div.row", {}, viewer.buttons, button("o", "Full size", keys.o));
    fill(
      document.body,
      element("header.bar", {}, this.status, this.tools, element("div.row", {}, general)),
      element("main", {}, viewer.node, viewing),
      element("aside", {}, this.panel, this.#notice),
    );
    document.addEventListener("keydown", (event) => {
      if (!isCommand(event) || event.repeat) return;
      if (onKey(event.key)) return event.preventDefault();
      if (!Object.hasOwn(keys, event.key)) return;
      event.preventDefault();
      keys[event.key]();
    });
  }

  get isBusy() {
    return this.#isBusy;
  }

  /** Runs one thing at a time. What comes meanwhile is dropped, never queued. */
  async alone(work) {
    if (this.#isBusy) return false;
    this.#setBusy(true);
    try {
      return await work();
    } finally {
      this.#setBusy(false);
    }
  }

  /** Waits until what was just put up has been painted and could be seen. */
  async glance() {
    await new Promise(requestAnimationFrame);
    await new Promise((resolve) => setTimeout(resolve, GLANCE_MS));
  }

  toTop() {
    this.panel.scrollTop = 0;
    scrollTo(0, 0);
  }

  say(text, isError = false) {
    fill(this.#notice, text).classList.toggle("error", isError);
  }

  #setBusy(isBusy) {
    this.#isBusy = isBusy;
    document.body.ariaBusy = String(isBusy);
  }
}

function isCommand(event) {
  const { target, key } = event;
  // Holding Enter would press a focused button over and over.
  if (event.repeat && key === "Enter" && target.matches("button")) event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return false;
  if (target.closest("dialog") || document.querySelector("dialog[open]")) return false;
  if (target.matches("input, textarea, select")) return key === "Escape";
  return !(target.matches("button, summary") && key === "Enter");
}

function switchTheme() {
  const { style } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || preferred) === "dark" ? "light" : "dark";
}
