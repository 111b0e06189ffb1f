// Turns the mouse or one finger into a rectangle of tiles, or into moving the map. Two fingers move and zoom it.

import { camera, canvas, tileAt } from "./map.js";
import { byId, chosen, inputById } from "./ui.js";

const LEAST_ZOOM = 4;
const MOST_ZOOM = 64;

/** The tile under the pointer. @type {{x: number, y: number} | undefined} */
let over;
/** The tile at which a drag began. @type {typeof over} */
let from;
/** Where the pointer last was, while it moves the map. @type {PointerEvent | undefined} */
let grip;
/** The fingers that are down, by id. @type {Map<number, PointerEvent>} */
const fingers = new Map();
/** Set from a second finger's touch until the last is lifted. The zoom in it is not rounded. @type {{zoom: number} | undefined} */
let pinch;

/** @returns {ParkTool | null} */
export function toolInHand() {
  const action = chosen("action");
  if (!over || grip || pinch || action === "move") return null;
  const { x: x0, y: y0 } = action === "sign" ? over : (from ?? over);
  const text = inputById("sign-text").value;
  return { action, surface: Number(chosen("surface")), edge: Number(chosen("edge")), text, x0, y0, x1: over.x, y1: over.y };
}

/**
 * @param {number} zoom
 * @returns {number}
 */
function limitZoom(zoom) {
  return Math.max(LEAST_ZOOM, Math.min(MOST_ZOOM, zoom));
}

/**
 * Returns the point between the first two fingers, in tiles from the map's middle, and their distance in points.
 * @returns {{x: number, y: number, spread: number}}
 */
function betweenFingers() {
  const [a, b] = fingers.values();
  return {
    x: camera.x + (a.offsetX + b.offsetX - canvas.clientWidth) / 2 / camera.zoom,
    y: camera.y + (a.offsetY + b.offsetY - canvas.clientHeight) / 2 / camera.zoom,
    spread: Math.max(1, Math.hypot(a.offsetX - b.offsetX, a.offsetY - b.offsetY)),
  };
}

/**
 * Zooms and moves the map so that the same place stays between the fingers.
 * @param {PointerEvent} event
 * @returns {void}
 */
function followPinch(event) {
  if (!pinch || fingers.size < 2 || !fingers.has(event.pointerId)) return;
  const before = betweenFingers();
  fingers.set(event.pointerId, event);
  pinch.zoom = limitZoom((pinch.zoom * betweenFingers().spread) / before.spread);
  camera.zoom = Math.round(pinch.zoom);
  const after = betweenFingers();
  camera.x += before.x - after.x;
  camera.y += before.y - after.y;
}

/**
 * @param {PointerEvent} event
 * @returns {void}
 */
function follow(event) {
  if (pinch) return followPinch(event);
  if (fingers.has(event.pointerId)) fingers.set(event.pointerId, event);
  if (grip) {
    camera.x -= (event.clientX - grip.clientX) / camera.zoom;
    camera.y -= (event.clientY - grip.clientY) / camera.zoom;
    grip = event;
  }
  over = tileAt(event.offsetX, event.offsetY);
  const price = byId("price");
  const left = Math.min(event.offsetX, canvas.clientWidth - price.offsetWidth - 20);
  price.style.translate = `${left}px ${Math.min(event.offsetY, canvas.clientHeight - price.offsetHeight - 20)}px`;
}

/**
 * @param {PointerEvent} event
 * @returns {void}
 */
function lift(event) {
  fingers.delete(event.pointerId);
  if (fingers.size === 0) pinch = undefined;
  over = from = grip = undefined;
}

canvas.addEventListener("pointermove", follow);
canvas.addEventListener("pointerdown", (event) => {
  canvas.setPointerCapture(event.pointerId);
  if (event.pointerType === "touch") fingers.set(event.pointerId, event);
  if (fingers.size > 1) {
    pinch = { zoom: camera.zoom };
    from = grip = undefined;
    return;
  }
  follow(event);
  if (event.button !== 0 || chosen("action") === "move") grip = event;
  else from = over;
});
canvas.addEventListener("pointerup", () => {
  const tool = from && toolInHand();
  if (tool) builder.build(tool);
  from = grip = undefined;
});
// A finger leaves as soon as it is lifted.
canvas.addEventListener("pointerleave", lift);
canvas.addEventListener("pointercancel", lift);
addEventListener("keydown", (event) => event.key === "Escape" && (from = undefined));
canvas.addEventListener("contextmenu", (event) => event.preventDefault());
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  camera.zoom = limitZoom(camera.zoom - Math.sign(event.deltaY) * Math.ceil(camera.zoom / 8));
});
