// @ts-check
// Making elements. Strings only ever become text nodes, so nothing that a user wrote can become markup.

/**
 * @param {string} name a tag, with classes after dots
 * @param {...(Node | string | false | undefined)} children of which false and undefined are left out
 */
export function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  return `${whole > 0 ? (100 * part) / whole : 0}%`;
}

/** @param {number} number @param {string} noun */
export function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number} seconds */
export function age(seconds) {
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (hours >= 24) return `${Math.floor(hours / 24)} d ${hours % 24} h`;
  if (hours > 0) return `${hours} h ${minutes % 60} min`;
  return minutes > 0 ? `${minutes} min` : `${seconds} s`;
}
