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

export function button(key, label, action, selector = "button") {
  const onclick = (event) => {
    // A clicked button must not keep the focus, or Enter would press it again.
    if (event.detail) event.currentTarget.blur();
    action();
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
