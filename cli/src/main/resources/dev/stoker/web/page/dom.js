// The only way that data gets into the page: as text nodes and attribute values, never as markup.

export const $ = (id) => document.getElementById(id);

const HANDLERS = ["onclick"];

/** `name` is a tag with optional classes, like "span.quiet". Children that are null or false are left out. */
export const el = (name, attributes, ...children) => make("http://www.w3.org/1999/xhtml", name, attributes, children);

export const svg = (name, attributes, ...children) => make("http://www.w3.org/2000/svg", name, attributes, children);

function make(namespace, name, attributes, children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElementNS(namespace, tag);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (HANDLERS.includes(key)) node[key] = value;
    else if (key === "style") node.style.cssText = value;
    else if (value != null) node.setAttribute(key, value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");

const keyOf = (node) => node.dataset?.key;

/**
 * Gives `parent` these children, changing only what differs, so that focus and selection survive a refresh.
 * An element with a `data-key` is only ever reused for the same key.
 */
export function show(parent, ...children) {
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const keys = new Set(wanted.map(keyOf));
  const keyed = new Map([...parent.children].filter(keyOf).map((child) => [keyOf(child), child]));
  keyed.forEach((child, key) => keys.has(key) || child.remove());
  wanted.forEach((fresh, index) => {
    const here = parent.childNodes[index] ?? null;
    const old = keyOf(fresh) ? keyed.get(keyOf(fresh)) : here && !keyOf(here) && here;
    if (!old) return parent.insertBefore(fresh, here);
    if (old !== here) parent.insertBefore(old, here);
    if (old.nodeName !== fresh.nodeName) old.replaceWith(fresh);
    else if (old instanceof Element) update(old, fresh);
    else setText(old, fresh.data);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

/** Replaces only the part that differs, since a selection does not survive in text that is replaced. */
export function setText(node, text) {
  const old = node.data;
  if (old === text) return;
  const shorter = Math.min(old.length, text.length);
  let [start, end] = [0, 0];
  while (start < shorter && old[start] === text[start]) start++;
  while (end < shorter - start && old.at(-1 - end) === text.at(-1 - end)) end++;
  node.replaceData(start, old.length - start - end, text.slice(start, text.length - end));
}

function update(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  for (const handler of HANDLERS) old[handler] = fresh[handler];
  show(old, ...fresh.childNodes);
}

/** A button inside something else that can be clicked. */
export function button(name, label, action, attributes) {
  const onclick = (event) => {
    event.stopPropagation();
    action();
  };
  return el(name, { type: "button", onclick, ...attributes }, label);
}

export const choice = (label, chosen, action) => button("button", label, action, { "aria-pressed": chosen });

export const badge = (state) => el("span.badge", { "data-state": state }, state.replace("_", " "));

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

let toastTimer;

export function toast(text, failed = false) {
  show($("toast"), text);
  $("toast").classList.toggle("failed", failed);
  // Showing it anew puts it above an open dialog.
  $("toast").hidePopover();
  $("toast").showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => $("toast").hidePopover(), failed ? 9000 : 4000);
}

/** `answers` has a label for each answer. Resolves to the user's answer, or to "" if there is none. */
export function ask(title, text, answers) {
  show($("confirm-title"), title);
  show($("confirm-text"), text);
  show($("confirm-answers"), Object.entries(answers).map(([value, label]) => el("button.primary", { value, id: `confirm-${value}` }, label)));
  $("confirm").returnValue = "";
  $("confirm").showModal();
  return new Promise((resolve) => ($("confirm").onclose = () => resolve($("confirm").returnValue)));
}

// The second half of a double click would land on whatever the first has put under the pointer.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("#confirm, .job, .gpu, #task-actions")) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });
