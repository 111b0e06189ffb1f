import { has } from "./draw-ships.js";
import { pen, rectangle } from "./pen.js";

/** The area that has one flake or streak. */
const DENSITY = 9000;
const MAX_STREAKS = 400;

/**
 * The velocity of what falls, the seconds of its path that show, and its look.
 * @type {Record<string, {x: number, y: number, trail: number, colour: string, width: number} | undefined>}
 */
const FALLS = {
  rain: { x: -80, y: 800, trail: 0.03, colour: "#8fb8ff88", width: 1.5 },
  snow: { x: 20, y: 70, trail: 0.01, colour: "#ffffffcc", width: 5 },
  wind: { x: 700, y: 10, trail: 0.08, colour: "#c8d6f044", width: 1.5 },
  storm: { x: 600, y: 800, trail: 0.04, colour: "#a9c4ffaa", width: 2 },
};

/**
 * Rooms overlap, and a place has the weather of the last that holds it.
 * @param {Level} level
 * @param {MatchView} match
 * @param {number} now
 * @returns {void}
 */
export function drawWeather({ rooms, bounds }, match, now) {
  const lit = match.ships.some((ship) => ship.own && has(ship, "headlights"));
  for (const [i, { box }] of rooms.entries()) {
    const weather = match.weather[i];
    if (weather === "sun") continue;
    pen.save();
    for (const later of rooms.slice(i + 1)) clipOut(later.box, bounds);
    if (weather === "fog") rectangle(box, lit ? "#7d879c66" : "#7d879ccc");
    if (weather === "storm") rectangle(box, now % 4000 < 90 ? "#dfe8ff33" : "#00000044");
    drawFall(box, weather, now / 1000);
    pen.restore();
  }
}

/**
 * @param {Box} hole
 * @param {Box} bounds
 * @returns {void}
 */
function clipOut(hole, bounds) {
  pen.beginPath();
  for (const [left, top, right, bottom] of [bounds, hole]) pen.rect(left, top, right - left, bottom - top);
  pen.clip("evenodd");
}

/**
 * @param {Box} box
 * @param {string} weather
 * @param {number} seconds
 * @returns {void}
 */
function drawFall([left, top, right, bottom], weather, seconds) {
  const fall = FALLS[weather];
  if (!fall) return;
  /** @type {(start: number, travelled: number, length: number) => number} */
  const wrap = (start, travelled, length) => (((start * length + travelled) % length) + length) % length;
  Object.assign(pen, { strokeStyle: fall.colour, lineWidth: fall.width });
  pen.beginPath();
  for (let n = Math.min(MAX_STREAKS, ((right - left) * (bottom - top)) / DENSITY); n > 0; n--) {
    // The sine of a large number is scatter enough, and needs no memory.
    const x = left + wrap(Math.sin(n * 12.99) * 437, fall.x * seconds, right - left);
    const y = top + wrap(Math.sin(n * 78.23) * 219, fall.y * seconds, bottom - top);
    pen.moveTo(x, y);
    pen.lineTo(x - fall.x * fall.trail, y - fall.y * fall.trail);
  }
  pen.stroke();
}
