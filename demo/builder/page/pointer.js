// Turns the mouse or a finger into a rectangle of tiles, or into moving the map.

import { camera, canvas, tileAt } from "./map.js";
import { byId, chosen } from "./ui.js";

const LEAST_ZOOM = 4;
const MOST_ZOOM = 64;

/** The tile under the pointer. @type {{x: number, y: number} | undefined} */
let over;
/** The tile at which a drag began. @type {typeof over} */
let from;
/** Where the pointer last was, while it moves the map. @type {PointerEvent | undefined} */
let grip;

/** @returns {ParkTool | null} */
export function toolInHand() {
  const action = chosen("action");
  if (!over || grip || action === "move") return null;
  const { x: x0, y: y0 } = from ?? over;
  return { action, surface: Number(chosen("surface")), edge: Number(chosen("edge")), x0, y0, x1: over.x, y1: over.y };
}

/**
 * @param {PointerEvent} event
 * @returns {void}
 */
function follow(event) {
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

canvas.addEventListener("pointermove", follow);
canvas.addEventListener("pointerdown", (event) => {
  canvas.setPointerCapture(event.pointerId);
  follow(event);
  if (event.button !== 0 || chosen("action") === "move") grip = event;
  else from = over;
});
canvas.addEventListener("pointerup", () => {
  const tool = from && toolInHand();
  if (tool) builder.build(tool);
  from = grip = undefined;
});
for (const ending of ["pointerleave", "pointercancel"]) canvas.addEventListener(ending, () => (over = from = grip = undefined));
addEventListener("keydown", (event) => event.key === "Escape" && (from = undefined));
canvas.addEventListener("contextmenu", (event) => event.preventDefault());
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  camera.zoom = Math.max(LEAST_ZOOM, Math.min(MOST_ZOOM, camera.zoom - Math.sign(event.deltaY) * Math.ceil(camera.zoom / 8)));
});
