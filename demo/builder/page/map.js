import { byId, EDGE_COLOURS, playerColour, SURFACE_COLOURS } from "./ui.js";

export const canvas = /** @type {HTMLCanvasElement} */ (byId("map"));
/** How many tiles the view is from the map's middle, and the points to a tile. */
export const camera = { x: 0, y: 0, zoom: 22 };

/** The zoom at which a sign has its natural size. */
const SIGN_ZOOM = 22;

const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
let size = 0;

/**
 * Returns where the map's first corner is on the canvas. It is whole, so that tiles leave no seams.
 * @returns {{x: number, y: number}}
 */
function origin() {
  return {
    x: Math.round(canvas.clientWidth / 2 - (size / 2 + camera.x) * camera.zoom),
    y: Math.round(canvas.clientHeight / 2 - (size / 2 + camera.y) * camera.zoom),
  };
}

/**
 * @param {number} x on the canvas
 * @param {number} y
 * @returns {{x: number, y: number}}
 */
export function tileAt(x, y) {
  return { x: Math.floor((x - origin().x) / camera.zoom), y: Math.floor((y - origin().y) / camera.zoom) };
}

/**
 * @param {ParkScene} scene
 * @param {ParkPlanes} planes
 * @param {ParkTool | null} tool
 * @returns {void}
 */
export function drawMap(scene, planes, tool) {
  size = scene.Size;
  for (const axis of /** @type {const} */ (["x", "y"])) camera[axis] = Math.max(-size / 2, Math.min(size / 2, camera[axis]));
  const scale = Math.ceil(devicePixelRatio);
  Object.assign(canvas, { width: canvas.clientWidth * scale, height: canvas.clientHeight * scale });
  pen.setTransform(scale, 0, 0, scale, origin().x * scale, origin().y * scale);
  const first = tileAt(0, 0);
  const last = tileAt(canvas.clientWidth, canvas.clientHeight);
  for (let y = Math.max(0, first.y); y <= Math.min(size - 1, last.y); y++) {
    for (let x = Math.max(0, first.x); x <= Math.min(size - 1, last.x); x++) drawTile(planes, x, y, scene.Sandbox);
  }
  for (const [tile, text] of planes.signs) drawSign(tile % size, Math.floor(tile / size), text);
  for (const player of scene.Players) drawPlayer(player);
  if (tool) outline({ X0: tool.x0, Y0: tool.y0, X1: tool.x1, Y1: tool.y1 }, scene.Refusal ? "#ff6a55" : "#fff");
}

/**
 * An edge is drawn where it meets a tile with another.
 * @param {ParkPlanes} planes
 * @param {number} x
 * @param {number} y
 * @param {boolean} sandbox
 * @returns {void}
 */
function drawTile({ surfaces, edges, owned }, x, y, sandbox) {
  const { zoom } = camera;
  const tile = y * size + x;
  const [left, top, thick] = [x * zoom, y * zoom, Math.ceil(zoom / 5)];
  pen.fillStyle = SURFACE_COLOURS[surfaces[tile]];
  pen.fillRect(left, top, zoom, zoom);
  if (edges[tile]) {
    pen.fillStyle = EDGE_COLOURS[edges[tile]];
    if (x === 0 || edges[tile - 1] !== edges[tile]) pen.fillRect(left, top, thick, zoom);
    if (x === size - 1 || edges[tile + 1] !== edges[tile]) pen.fillRect(left + zoom - thick, top, thick, zoom);
    if (edges[tile - size] !== edges[tile]) pen.fillRect(left, top, zoom, thick);
    if (edges[tile + size] !== edges[tile]) pen.fillRect(left, top + zoom - thick, zoom, thick);
  }
  pen.fillStyle = `rgb(0 0 0 / ${(owned[tile] ? 0 : sandbox ? 0.15 : 0.45) + ((x + y) % 2) * 0.05})`;
  pen.fillRect(left, top, zoom, zoom);
}

/**
 * Draws a board on a post that stands in the middle of its tile.
 * @param {number} x
 * @param {number} y
 * @param {string} text
 * @returns {void}
 */
function drawSign(x, y, text) {
  pen.save();
  pen.scale(camera.zoom / SIGN_ZOOM, camera.zoom / SIGN_ZOOM);
  pen.translate((x + 0.5) * SIGN_ZOOM, (y + 0.5) * SIGN_ZOOM);
  Object.assign(pen, { fillStyle: "#5a3a1c", font: "12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  const width = pen.measureText(text).width + 12;
  pen.fillRect(-1.5, -10, 3, 10);
  pen.fillRect(-width / 2, -28, width, 19);
  pen.fillStyle = "#fff3d6";
  pen.fillText(text, 0, -18);
  pen.restore();
}

/**
 * Draws a player's cursor, and a dot where it last built.
 * @param {ParkPlayer} player
 * @returns {void}
 */
function drawPlayer({ Name, Seat, Cursor, Position }) {
  const { zoom } = camera;
  Object.assign(pen, { fillStyle: playerColour(Seat), strokeStyle: "#000", lineWidth: 2, font: "bold 13px system-ui, sans-serif" });
  if (Position) {
    pen.beginPath();
    pen.arc((Position.X + 0.5) * zoom, (Position.Y + 0.5) * zoom, 5, 0, 2 * Math.PI);
    pen.stroke();
    pen.fill();
  }
  if (!Cursor) return;
  pen.strokeText(Name, Cursor.X1 * zoom, Cursor.Y1 * zoom - 5);
  pen.fillText(Name, Cursor.X1 * zoom, Cursor.Y1 * zoom - 5);
  outline(Cursor, playerColour(Seat));
}

/**
 * @param {ParkArea} area
 * @param {string} colour
 * @returns {void}
 */
function outline({ X0, Y0, X1, Y1 }, colour) {
  const { zoom } = camera;
  Object.assign(pen, { strokeStyle: colour, lineWidth: 2 });
  pen.strokeRect(Math.min(X0, X1) * zoom, Math.min(Y0, Y1) * zoom, (Math.abs(X1 - X0) + 1) * zoom, (Math.abs(Y1 - Y0) + 1) * zoom);
}
