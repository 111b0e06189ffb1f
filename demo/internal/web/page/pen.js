import { element } from "./dom.js";

export const TAU = 2 * Math.PI;
export const canvas = element("arena", HTMLCanvasElement);
export const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
/** Changing the font is slow, so all text is scaled from one size. */
export const FONT_SIZE = 16;

/**
 * Paints with the origin at a place, and leaves the pen as it was.
 * @param {Place} place
 * @param {() => void} paint
 * @returns {void}
 */
export function at(place, paint) {
  pen.save();
  pen.translate(place.x, place.y);
  paint();
  pen.restore();
}

/**
 * @param {number} radius
 * @param {string} colour
 * @param {number} alpha
 * @param {number} [width] of the line, or 0 for a disc
 * @returns {void}
 */
export function ring(radius, colour, alpha, width = 2.5) {
  const before = pen.globalAlpha;
  Object.assign(pen, { strokeStyle: colour, fillStyle: colour, globalAlpha: before * alpha, lineWidth: width });
  pen.beginPath();
  pen.arc(0, 0, radius, 0, TAU);
  if (width) pen.stroke();
  else pen.fill();
  pen.globalAlpha = before;
}

/**
 * @param {string} colour
 * @param {number[][]} corners
 * @returns {void}
 */
export function polygon(colour, corners) {
  pen.fillStyle = colour;
  pen.beginPath();
  for (const [x, y] of corners) pen.lineTo(x, y);
  pen.fill();
}

/**
 * @param {Box} box
 * @param {string} fill
 * @param {string} [edge]
 * @returns {void}
 */
export function rectangle([left, top, right, bottom], fill, edge) {
  pen.fillStyle = fill;
  pen.fillRect(left, top, right - left, bottom - top);
  if (!edge) return;
  Object.assign(pen, { strokeStyle: edge, lineWidth: 3 });
  pen.strokeRect(left, top, right - left, bottom - top);
}

/**
 * @param {string} text
 * @param {number} y
 * @param {string} colour
 * @param {number} size
 * @returns {void}
 */
export function label(text, y, colour, size) {
  pen.save();
  pen.transform(size / FONT_SIZE, 0, 0, size / FONT_SIZE, 0, y);
  pen.fillStyle = colour;
  pen.fillText(text, 0, 0);
  pen.restore();
}
