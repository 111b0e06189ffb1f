// Keyboard, mouse and touch all come down to the same controls.

import { element } from "./dom.js";
import { placeUnder } from "./draw.js";
import { canvas, TAU } from "./pen.js";

/** @type {Record<string, string | undefined>} */
const KEYS = {
  ArrowLeft: "left", KeyA: "left", ArrowRight: "right", KeyD: "right",
  ArrowUp: "forward", KeyW: "forward", ArrowDown: "back", KeyS: "back",
  Space: "fire", KeyE: "secondary", KeyQ: "mine", KeyG: "drop", KeyT: "taunt",
  ShiftLeft: "turbo", ShiftRight: "turbo",
};
const MOUSE_BUTTONS = ["fire", "mine", "secondary"];
/** A stick is at full thrust this many points from where the thumb came down. */
const STICK_REACH = 50;
/** Full lock beyond a quarter of a radian. */
const STEERING = 4;

/** What each key, button or finger is holding. @type {Map<string, string>} */
const held = new Map();
/** Controls pressed since the last frame, so that a tap between two frames still counts. @type {Set<string>} */
const tapped = new Set();
let headlights = false;
/** Where the mouse is, while it steers: from a click until a turning key is pressed. @type {Place | undefined} */
let mouse;
/** @type {{id: number, from: Place, to: Place} | undefined} */
let stick;

/**
 * @param {string} source
 * @param {string} control
 * @returns {void}
 */
function press(source, control) {
  held.set(source, control);
  tapped.add(control);
}

/**
 * Reports whether a key is for the game, rather than for a field or for the browser.
 * @param {KeyboardEvent} event
 * @returns {boolean}
 */
export function isGameKey(event) {
  const typing = event.target instanceof HTMLInputElement && event.target.type !== "range";
  return !element("hud", HTMLElement).hidden && !typing && !event.ctrlKey && !event.metaKey && !event.altKey;
}

addEventListener("keydown", (event) => {
  const control = KEYS[event.code];
  if (!isGameKey(event)) return;
  if (event.code === "KeyL" && !event.repeat) headlights = !headlights;
  if (!control || event.target instanceof HTMLButtonElement && control === "fire") return;
  event.preventDefault();
  press(event.code, control);
  if (control === "left" || control === "right") mouse = undefined;
});
addEventListener("keyup", (event) => held.delete(event.code));
addEventListener("blur", () => held.clear());

canvas.addEventListener("contextmenu", (event) => event.preventDefault());
canvas.addEventListener("mousedown", (event) => press(`mouse${event.button}`, MOUSE_BUTTONS[event.button]));
addEventListener("mouseup", (event) => held.delete(`mouse${event.button}`));
canvas.addEventListener("pointerdown", (event) => {
  if (event.pointerType === "mouse") {
    mouse = event;
    return;
  }
  event.preventDefault(); // or the touch would also be a click
  stick = { id: event.pointerId, from: event, to: event };
  showStick();
});
addEventListener("pointermove", (event) => {
  if (mouse && event.pointerType === "mouse") mouse = event;
  if (stick?.id !== event.pointerId) return;
  stick.to = event;
  showStick();
});
for (const ending of /** @type {const} */ (["pointerup", "pointercancel"])) {
  addEventListener(ending, (event) => {
    held.delete(`finger${event.pointerId}`);
    if (stick?.id === event.pointerId) stick = undefined;
    showStick();
  });
}
for (const button of element("pad", HTMLElement).querySelectorAll("button")) {
  button.addEventListener("pointerdown", (event) => press(`finger${event.pointerId}`, button.value));
}

/** @returns {void} */
function showStick() {
  const knob = element("stick", HTMLElement);
  knob.hidden = !stick;
  if (stick) knob.style.translate = `${stick.from.x}px ${stick.from.y}px`;
}

/**
 * @param {ShipView | undefined} own the player's ship, as last drawn
 * @returns {Controls}
 */
export function readControls(own) {
  const on = new Set([...held.values(), ...tapped]);
  tapped.clear();
  const controls = {
    turn: +on.has("right") - +on.has("left"), thrust: +on.has("forward") - +on.has("back"), headlights,
    turbo: on.has("turbo"), fire: on.has("fire"), secondary: on.has("secondary"), mine: on.has("mine"), drop: on.has("drop"), taunt: on.has("taunt"),
  };
  if (own && stick) {
    const pull = Math.hypot(stick.to.x - stick.from.x, stick.to.y - stick.from.y) / STICK_REACH;
    if (pull > 0.2) Object.assign(controls, { turn: steer(own, stick.from, stick.to), thrust: Math.min(1, pull), turbo: pull > 2.5 });
  } else if (own && mouse) {
    controls.turn = steer(own, own, placeUnder(mouse));
  }
  return controls;
}

/**
 * Returns the turn that points a ship the way from one place to another.
 * @param {ShipView} ship
 * @param {Place} from
 * @param {Place} to
 * @returns {number}
 */
function steer(ship, from, to) {
  const gap = Math.atan2(to.y - from.y, to.x - from.x) - ship.bearing;
  return STEERING * (gap - TAU * Math.round(gap / TAU));
}
