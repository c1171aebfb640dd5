// Builds elements. Strings become text nodes, so data is never read as markup.

export function element(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  return fill(node, ...children);
}

/** Children may be nested in lists; false, null and "" are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

// The slowest double click that systems allow by default, and a little more.
const DOUBLE_CLICK_MS = 600;
let lastClick = null;

/** Whether it is a second click on the spot, which has hit what came up after the first. */
function isEcho({ currentTarget: node, timeStamp: time, clientX: x, clientY: y }) {
  const last = lastClick;
  const isOnTheSpot = last && Math.hypot(x - last.x, y - last.y) < 8;
  if (isOnTheSpot && time - last.time < DOUBLE_CLICK_MS && last.node !== node) return true;
  lastClick = { node, time, x, y };
  return false;
}

export function button(key, label, action, selector = "button") {
  const onclick = (event) => {
    // A clicked button must not keep the focus, or Enter would press it again.
    if (event.detail) event.currentTarget.blur();
    if (!event.detail || !isEcho(event)) action();
  };
  const hint = key && element("kbd", { ariaHidden: "true" }, key);
  return element(selector, { type: "button", onclick }, hint, label);
}

export function labelled(text, control) {
  control.ariaLabel = text;
  return element("label", {}, element("span", {}, text), control);
}

export function dropDown(choices, value) {
  const options = choices.map(([value, text]) => element("option", { value }, text));
  return Object.assign(element("select", {}, options), { value });
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
