// The only way that data gets into the page: as text nodes and attribute values, never as markup.

export const $ = (id) => document.getElementById(id);

const HANDLERS = ["onclick"];

/** `name` is a tag with optional classes, like "span.quiet". Children that are null or false are left out. */
export function el(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (HANDLERS.includes(key)) node[key] = value;
    else if (key === "style") node.style.cssText = value;
    else if (value != null) node.setAttribute(key, value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");

/** Gives `parent` these children, changing only what differs, so that focus and selection survive a refresh. */
export function show(parent, ...children) {
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
  wanted.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(fresh);
    else if (old.nodeName !== fresh.nodeName) old.replaceWith(fresh);
    else if (old instanceof Element) update(old, fresh);
    else if (old.data !== fresh.data) old.data = fresh.data;
  });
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

/** Resolves to whether the user agreed. */
export function ask(title, text, verb) {
  show($("confirm-title"), title);
  show($("confirm-text"), text);
  show($("confirm-yes"), verb);
  $("confirm").returnValue = "";
  $("confirm").showModal();
  return new Promise((resolve) => ($("confirm").onclose = () => resolve($("confirm").returnValue === "yes")));
}
