export const SURFACE_COLOURS = ["#5d9c4a", "#e2cf8f", "#8a6642", "#8d9196", "#3f83c9", "#cfeaf5", "#d96fa8"];
export const EDGE_COLOURS = ["transparent", "#5a3a1c", "#a8402f", "#1f5a26"];

/**
 * @param {number} seat
 * @returns {string}
 */
export function playerColour(seat) {
  return `hsl(${(seat * 137 + 270) % 360} 95% 72%)`;
}

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} id
 * @returns {HTMLInputElement}
 */
export function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * Returns the value of the chosen radio button of a group.
 * @param {string} name
 * @returns {string}
 */
export function chosen(name) {
  return /** @type {HTMLInputElement | null} */ (document.querySelector(`input[name=${name}]:checked`))?.value ?? "";
}

/**
 * @param {number} amount
 * @returns {string}
 */
export function money(amount) {
  return `¤${amount.toLocaleString("en")}`;
}
