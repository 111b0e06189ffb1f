import { element } from "./dom.js";

/** @type {Record<string, string | undefined>} */
const CONTROLS = {
  ArrowLeft: "left", KeyA: "left",
  ArrowRight: "right", KeyD: "right",
  ArrowUp: "forward", KeyW: "forward",
  ArrowDown: "back", KeyS: "back",
  Space: "fire",
};

/** @type {Set<string>} */
const held = new Set();
/**
 * Keys pressed since the last frame, so that a tap between two frames still counts.
 * @type {Set<string>}
 */
const tapped = new Set();
const text = element("text", HTMLInputElement);
const hud = element("hud", HTMLElement);

addEventListener("keydown", (event) => {
  if (hud.hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === text) {
    if (event.key === "Escape") text.blur();
  } else if (event.key === "Enter" && event.target === document.body) {
    event.preventDefault();
    held.clear();
    text.focus();
  } else if (CONTROLS[event.code]) {
    event.preventDefault();
    held.add(event.code);
    tapped.add(event.code);
  }
});
addEventListener("keyup", (event) => held.delete(event.code));
addEventListener("blur", () => held.clear());

element("say", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  peerfray.say(text.value);
  text.value = "";
  text.blur();
});

/** @returns {[turn: number, thrust: number, fire: boolean]} */
export function readControls() {
  const on = new Set([...held, ...tapped].map((code) => CONTROLS[code]));
  tapped.clear();
  return [+on.has("right") - +on.has("left"), +on.has("forward") - +on.has("back"), on.has("fire")];
}
