import { drawEffects } from "./draw-effects.js";
import { drawLevel, drawThing } from "./draw-level.js";
import { drawBolt, drawShip } from "./draw-ships.js";
import { drawWeather } from "./draw-weather.js";
import { at, canvas, FONT_SIZE, pen } from "./pen.js";

/** How many units of the arena the screen's diagonal spans, at most, and how small a unit may get. */
const VIEW = 1750;
const LEAST_SCALE = 0.6;
const MARGIN = 160;
/** The ship stays this share of the screen from its edges, where the panels and thumbs are. */
const CLEARANCE = 0.3;
/** More pixels than this to a point cost frames, and show nothing more. */
const MAX_PIXEL_RATIO = 2;

/** The place in the middle of the screen, and the points to a unit. */
const camera = { x: 0, y: 0, scale: 1 };

/**
 * @param {Level} level
 * @param {MatchView} match
 * @param {number} now in milliseconds
 * @returns {void}
 */
export function draw(level, match, now) {
  aimCamera(level, match.ships.find((ship) => ship.own));
  drawLevel(level, match, now);
  for (const thing of match.things) at(thing, () => drawThing(thing, now));
  for (const bolt of match.bolts) at(bolt, () => drawBolt(bolt));
  for (const ship of match.ships) drawShip(ship, now);
  drawWeather(level, match, now);
  drawEffects(match, now);
}

/**
 * @param {Place} point on the screen
 * @returns {Place} in the arena
 */
export function placeUnder(point) {
  return { x: camera.x + (point.x - innerWidth / 2) / camera.scale, y: camera.y + (point.y - innerHeight / 2) / camera.scale };
}

/**
 * Follows the player's ship, and stops some way past the level's edge. With no ship it shows the whole level.
 * @param {Level} level
 * @param {ShipView | undefined} own
 * @returns {void}
 */
function aimCamera({ bounds: [left, top, right, bottom] }, own) {
  const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
  const width = Math.round(innerWidth * ratio);
  const height = Math.round(innerHeight * ratio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  pen.resetTransform();
  pen.fillStyle = "#070a12";
  pen.fillRect(0, 0, width, height);

  camera.scale = own
    ? Math.max(LEAST_SCALE, Math.hypot(innerWidth, innerHeight) / VIEW)
    : Math.min(innerWidth / (right - left + MARGIN), innerHeight / (bottom - top + MARGIN));
  /** @type {(wanted: number, low: number, high: number, points: number) => number} */
  const centre = (wanted, low, high, points) => {
    const slack = own ? Math.max(0, (high - low) / 2 - (0.5 - CLEARANCE) * points / camera.scale) : 0;
    return Math.max((low + high) / 2 - slack, Math.min((low + high) / 2 + slack, wanted));
  };
  camera.x = centre(own?.x ?? 0, left, right, innerWidth);
  camera.y = centre(own?.y ?? 0, top, bottom, innerHeight);
  pen.setTransform(camera.scale * ratio, 0, 0, camera.scale * ratio, width / 2, height / 2);
  pen.translate(-camera.x, -camera.y);
  Object.assign(pen, { font: `600 ${FONT_SIZE}px system-ui, sans-serif`, textAlign: "center", textBaseline: "middle", lineJoin: "round", lineCap: "round" });
}
