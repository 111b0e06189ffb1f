/**
 * Returns the element with an id, which must be of the given type.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return found;
}

/**
 * Makes an element that holds text. Nothing that a player wrote reaches the page any other way.
 * @param {string} tag
 * @param {string} text
 * @param {string} [colour]
 * @returns {HTMLElement}
 */
export function textElement(tag, text, colour = "") {
  const made = document.createElement(tag);
  made.textContent = text;
  made.style.color = colour;
  return made;
}

/**
 * Returns a seat's colour. The golden angle keeps neighbours apart.
 * @param {number} seat
 * @returns {string}
 */
export function seatColour(seat) {
  return `hsl(${(195 + seat * 137.5) % 360} 90% 66%)`;
}
