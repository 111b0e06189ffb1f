import { playerAt, seatColour } from "./colours.js";
import { drawThing, ITEMS } from "./draw-level.js";
import { at, label, pen, polygon, rectangle, ring } from "./pen.js";

/** The bits of a ship's flags, in the order of package msgs/ship. */
const FLAGS = [
  "thrusting", "turbo", "stealth", "invulnerable", "super", "charging", "primaryFire",
  "secondaryFire", "orbitersFire", "inWater", "litUp", "scattered", "headlights", "carryingFlag",
];
export const FLYING = 1;
const DYING = 2;

/** The outline of each bike's upper half, from the nose back. */
const BIKES = [
  [[21, 0], [-15, 14], [-8, 0]],
  [[19, 0], [5, 8], [-7, 19], [-13, 6], [-10, 0]],
  [[23, 0], [6, 5], [10, 14], [-14, 9], [-9, 0]],
  [[16, 0], [16, 8], [-3, 9], [-7, 16], [-15, 16], [-13, 0]],
].map((half) => [...half, ...half.toReversed().map(([x, y]) => [x, -y])]);

/** The length and width of each weapon's bolt. @type {Record<string, number[] | undefined>} */
const BOLTS = { lance: [44, 6], missile: [26, 8], titan: [16, 16], shrapnel: [10, 3], orbiter: [9, 3] };

/**
 * @param {ShipView} ship
 * @param {string} flag
 * @returns {boolean}
 */
export function has(ship, flag) {
  return (ship.flags & (1 << FLAGS.indexOf(flag))) !== 0;
}

/**
 * @param {BoltView} bolt
 * @returns {void}
 */
export function drawBolt({ seat, weapon, bearing }) {
  const [length, width] = BOLTS[weapon] ?? [14, 4];
  pen.rotate(bearing);
  if (weapon === "missile" || weapon === "titan") polygon("#ffb454aa", [[-length, 4], [-length - 26, 0], [-length, -4]]);
  Object.assign(pen, { strokeStyle: seatColour(seat), lineWidth: width });
  pen.beginPath();
  pen.moveTo(-length, 0);
  pen.lineTo(0, 0);
  pen.stroke();
}

/**
 * @param {ShipView} ship
 * @param {number} now
 * @returns {void}
 */
export function drawShip(ship, now) {
  const colour = seatColour(ship.seat);
  if (ship.mode === DYING) at(ship, () => ring(10 + 6 * Math.sin(now / 30), "#ffb454", 0.8, 0));
  if (ship.mode !== FLYING) return;
  const cloaked = has(ship, "stealth") && !has(ship, "carryingFlag");
  pen.globalAlpha = cloaked ? (ship.ally ? 0.4 : 0.06) : 1;
  for (const orbiter of ship.orbiters) {
    at(orbiter, () => {
      ring(5, has(ship, "orbitersFire") ? "#fff" : colour, 1, 0);
      if (ship.own) label(orbiter.name, -13, "#8b97b1", 11);
    });
  }
  at(ship, () => {
    label(ship.name, -44, colour, 15);
    rectangle([-18, -32, -18 + (36 * ship.hull) / ship.limits[0], -29], colour);
    for (const [i, prize] of ship.prizes.entries()) at({ x: -26 - 12 * i, y: 8 }, () => drawThing(prize, now));
    drawAura(ship, now);
    drawHull(ship, colour, now);
  });
  pen.globalAlpha = 1;
}

/**
 * @param {ShipView} ship
 * @param {number} now
 * @returns {void}
 */
function drawAura(ship, now) {
  if (ship.shield > 0) ring(26, ITEMS.shield.colour, 0.25 + 0.6 * Math.min(1, ship.shield / 100));
  if (has(ship, "super")) ring(24, ITEMS.overdrive.colour, 0.3, 0);
  if (has(ship, "inWater")) ring(22 + ((now / 30) % 20), "#6fc3ff", 0.35, 1.5);
  if (has(ship, "scattered")) ring(30, "#ffd166", 0.6, 1);
}

/**
 * @param {ShipView} ship
 * @param {string} colour
 * @param {number} now
 * @returns {void}
 */
function drawHull(ship, colour, now) {
  if (has(ship, "invulnerable")) pen.globalAlpha *= 0.55 + 0.3 * Math.sin(now / 60);
  pen.rotate(ship.bearing);
  if (has(ship, "headlights")) polygon("#fff6c81c", [[14, 0], [300, 90], [300, -90]]);
  if (has(ship, "thrusting")) {
    const turbo = has(ship, "turbo");
    polygon(turbo ? "#8fd8ff" : "#ffb454", [[-10, 6], [(turbo ? -48 : -28) - 5 * Math.sin(now / 25), 0], [-10, -6]]);
  }
  at({ x: 25, y: 0 }, () => {
    if (has(ship, "primaryFire") || has(ship, "secondaryFire")) ring(has(ship, "secondaryFire") ? 9 : 5 + ship.power, "#fff", 0.8, 0);
    else if (has(ship, "charging")) ring(4, ITEMS.lance.colour, 0.9);
  });
  pen.scale(1, Math.cos(1.4 * ship.bank));
  polygon(has(ship, "litUp") ? "#fff" : colour, BIKES[playerAt(ship.seat)?.bike ?? 0]);
}
