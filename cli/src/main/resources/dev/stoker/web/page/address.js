// What the page shows is in its address, after the #, so that reloading, Back and bookmarks work.

const listeners = new Set();

const fieldsOf = (url) => new URLSearchParams(new URL(url).hash.slice(1));

const urlOf = (fields) => (fields.size ? `#${fields}` : location.pathname);

/** A field of the address, or null. */
export const field = (name) => fieldsOf(location.href).get(name) || null;

export const fieldList = (name) => fieldsOf(location.href).getAll(name);

/** A field that must be a whole number above 0, or else null. */
export const numberField = (name) => (/^[1-9]\d{0,8}$/.test(field(name)) ? Number(field(name)) : null);

export const onAddress = (listener) => listeners.add(listener);

const announce = () => listeners.forEach((listener) => listener());

/** Sets fields, and drops those that are null or false. Back undoes it, unless `replace` is set. */
export function go(changes, { replace = false } = {}) {
  const fields = fieldsOf(location.href);
  const before = String(fields);
  for (const [name, value] of Object.entries(changes)) {
    fields.delete(name);
    [value].flat().filter(Boolean).forEach((each) => fields.append(name, each));
  }
  if (String(fields) === before) return;
  history[replace ? "replaceState" : "pushState"](null, "", urlOf(fields));
  announce();
}

/**
 * Session storage belongs to one tab and one port. The token leaves the address bar, where it would be shared.
 * An address with only a token keeps the view that it replaces.
 */
function takeToken(replaced) {
  const fields = fieldsOf(location.href);
  const given = fields.get("token");
  if (!given) return false;
  sessionStorage.setItem("token", given.replace(/[^\w-]/g, ""));
  fields.delete("token");
  history.replaceState(null, "", urlOf(fields.size || !replaced ? fields : fieldsOf(replaced)));
  return true;
}

takeToken();
addEventListener("hashchange", (event) => (takeToken(event.oldURL) ? location.reload() : announce()));
