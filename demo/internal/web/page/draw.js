import { element, seatColour } from "./dom.js";

/** How many units of the arena the screen's diagonal spans. */
const VIEW = 1750;
const GRID = 100;
const BLAST_MS = 600;
const TAU = 2 * Math.PI;

/** @type {Record<string, {colour: string, sign: string}>} */
const ITEMS = {
  shield: { colour: "#4cc9f0", sign: "◆" },
  repair: { colour: "#6ee7a0", sign: "+" },
  spread: { colour: "#ffd166", sign: "S" },
  lance: { colour: "#ff70a6", sign: "L" },
};

const canvas = element("arena", HTMLCanvasElement);
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));

/**
 * When each seat's ship was last seen whole, which times its explosion.
 * @type {Map<number, number>}
 */
const aliveAt = new Map();

/**
 * @param {MatchView} match
 * @param {number} now in milliseconds
 * @returns {void}
 */
export function draw(match, now) {
  aimCamera(match);
  drawLevel(match);
  for (const pickup of match.pickups) at(pickup, () => drawPickup(pickup, now));
  for (const bolt of match.bolts) at(bolt, () => drawBolt(bolt));
  for (const ship of match.ships) at(ship, () => (ship.hull > 0 ? drawShip(ship, now) : drawBlast(ship, now)));
}

/**
 * @param {{x: number, y: number}} place
 * @param {() => void} paint
 * @returns {void}
 */
function at(place, paint) {
  pen.save();
  pen.translate(place.x, place.y);
  paint();
  pen.restore();
}

/**
 * Follows the player's ship, and stops a little past the level's edge.
 * @param {MatchView} match
 * @returns {void}
 */
function aimCamera({ ships: [own], bounds: [left, top, right, bottom] }) {
  const width = Math.round(innerWidth * devicePixelRatio);
  const height = Math.round(innerHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  pen.resetTransform();
  pen.fillStyle = "#070a12";
  pen.fillRect(0, 0, width, height);

  const scale = Math.hypot(width, height) / VIEW;
  /** @type {(wanted: number, low: number, high: number, pixels: number) => number} */
  const centre = (wanted, low, high, pixels) => {
    const slack = Math.max(0, (high - low - pixels / scale) / 2 + 2 * GRID);
    return Math.max((low + high) / 2 - slack, Math.min((low + high) / 2 + slack, wanted));
  };
  pen.setTransform(scale, 0, 0, scale, width / 2, height / 2);
  pen.translate(-centre(own.x, left, right, width), -centre(own.y, top, bottom, height));
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  pen.lineJoin = pen.lineCap = "round";
}

/**
 * @param {MatchView} match
 * @returns {void}
 */
function drawLevel({ bounds, walls }) {
  const [left, top, right, bottom] = bounds;
  drawBox(bounds, "#0b1120");
  pen.beginPath();
  for (let x = left + GRID; x < right; x += GRID) pen.rect(x, top, 1, bottom - top);
  for (let y = top + GRID; y < bottom; y += GRID) pen.rect(left, y, right - left, 1);
  pen.fillStyle = "#16203a";
  pen.fill();
  for (const wall of walls) drawBox(wall, "#1d2a4d");
}

/**
 * @param {Box} box
 * @param {string} fill
 * @returns {void}
 */
function drawBox([left, top, right, bottom], fill) {
  Object.assign(pen, { fillStyle: fill, strokeStyle: "#45599a", lineWidth: 3 });
  pen.fillRect(left, top, right - left, bottom - top);
  pen.strokeRect(left, top, right - left, bottom - top);
}

/**
 * @param {number} radius
 * @param {string} colour
 * @param {number} alpha
 * @returns {void}
 */
function ring(radius, colour, alpha) {
  Object.assign(pen, { strokeStyle: colour, globalAlpha: alpha, lineWidth: 2.5 });
  pen.beginPath();
  pen.arc(0, 0, radius, 0, TAU);
  pen.stroke();
}

/**
 * @param {PickupView} pickup
 * @param {number} now
 * @returns {void}
 */
function drawPickup({ item, there }, now) {
  const { colour, sign } = ITEMS[item];
  ring(there ? 16 + 1.5 * Math.sin(now / 220) : 10, colour, there ? 1 : 0.2);
  if (!there) return;
  Object.assign(pen, { fillStyle: colour, font: "bold 18px system-ui, sans-serif" });
  pen.fillText(sign, 0, 1);
}

/**
 * @param {BoltView} bolt
 * @returns {void}
 */
function drawBolt({ seat, weapon, bearing }) {
  const heavy = weapon === "lance";
  pen.rotate(bearing);
  Object.assign(pen, { strokeStyle: seatColour(seat), lineWidth: heavy ? 6 : 4 });
  pen.beginPath();
  pen.moveTo(heavy ? -44 : -14, 0);
  pen.lineTo(0, 0);
  pen.stroke();
}

/**
 * @param {string} colour
 * @param {[number, number][]} corners
 * @returns {void}
 */
function polygon(colour, corners) {
  pen.fillStyle = colour;
  pen.beginPath();
  for (const [x, y] of corners) pen.lineTo(x, y);
  pen.fill();
}

/**
 * @param {ShipView} ship
 * @param {number} now
 * @returns {void}
 */
function drawShip(ship, now) {
  const colour = seatColour(ship.seat);
  aliveAt.set(ship.seat, now);
  Object.assign(pen, { fillStyle: colour, font: "15px system-ui, sans-serif" });
  pen.fillText(ship.name, 0, -44);
  pen.fillRect(-18, -32, 36 * Math.min(1, ship.hull), 3);
  if (ship.shield > 0) ring(26, ITEMS.shield.colour, 0.25 + 0.6 * ship.shield);

  pen.globalAlpha = ship.invulnerable ? 0.55 + 0.3 * Math.sin(now / 60) : 1;
  pen.rotate(ship.bearing);
  if (ship.thrusting) polygon("#ffb454", [[-10, 6], [-28 - 5 * Math.sin(now / 25), 0], [-10, -6]]);
  polygon(colour, [[21, 0], [-15, 14], [-8, 0], [-15, -14]]);
}

/**
 * @param {ShipView} ship
 * @param {number} now
 * @returns {void}
 */
function drawBlast(ship, now) {
  const progress = (now - (aliveAt.get(ship.seat) ?? -Infinity)) / BLAST_MS;
  if (progress >= 1) return;
  ring(14 + 80 * progress, seatColour(ship.seat), 1 - progress);
  ring(6 + 45 * progress, "#ffb454", 1 - progress);
}
