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
 * @param {string} id
 * @param {string} text
 * @returns {void}
 */
export function setText(id, text) {
  const target = element(id, HTMLElement);
  if (target.textContent !== text) target.textContent = text; // rewriting it would end a selection
}

/**
 * @param {string} id
 * @param {boolean} shown
 * @returns {void}
 */
export function show(id, shown) {
  element(id, HTMLElement).toggleAttribute("hidden", !shown);
}

/**
 * Shows one of the panels that a button opens, and closes the others.
 * @param {string} id or "" for none
 * @returns {void}
 */
export function showPopup(id) {
  for (const popup of document.querySelectorAll(".popup")) show(popup.id, popup.id === id);
  element("middle", HTMLElement).scrollTop = element("notices", HTMLElement).scrollTop = 0;
}

/**
 * Has a button do something, and then give the keyboard back to the game.
 * @param {string} id
 * @param {() => void} action
 * @returns {void}
 */
export function onPress(id, action) {
  const button = element(id, HTMLButtonElement);
  button.addEventListener("click", () => {
    button.blur();
    action();
  });
}

/**
 * @param {number} millis
 * @returns {string}
 */
export function clockText(millis) {
  const seconds = Math.floor(millis / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/**
 * Reads or writes something that lasts in this browser. With storage switched off, nothing does.
 * @param {string} key
 * @param {string} [value]
 * @returns {string}
 */
export function stored(key, value) {
  try {
    if (value !== undefined) localStorage.setItem(`peerfray.${key}`, value);
    return localStorage.getItem(`peerfray.${key}`) ?? "";
  } catch {
    return "";
  }
}
