import { seatColour } from "./colours.js";
import { ITEMS } from "./draw-level.js";
import { FLYING } from "./draw-ships.js";
import { at, FONT_SIZE, label, pen, ring, TAU } from "./pen.js";

const BLAST_RADIUS = 150;
const BUBBLE_MS = 4500;
const BUBBLE_LETTERS = 48;

/** How long each kind of sight is drawn for, in milliseconds. @type {Record<string, number | undefined>} */
const LASTS = { impact: 180, explosion: 650, shockwave: 500, pickup: 800 };

/** @type {(Sight & {since: number})[]} */
let effects = [];
/** The last thing that each player said aloud, by id. @type {Map<string, {text: string, since: number}>} */
export const bubbles = new Map();

/** @returns {void} */
export function clearEffects() {
  effects = [];
  bubbles.clear();
}

/**
 * @param {string} id of the speaker
 * @param {string} text
 * @returns {void}
 */
export function addBubble(id, text) {
  const letters = [...text];
  bubbles.set(id, { text: letters.length > BUBBLE_LETTERS ? `${letters.slice(0, BUBBLE_LETTERS).join("")}…` : text, since: performance.now() });
}

/**
 * @param {MatchView} match
 * @param {number} now
 * @returns {void}
 */
export function drawEffects(match, now) {
  for (const sight of match.sights) {
    if (sight.kind === "taunt") addBubble(sight.id, sight.label);
    else effects.push({ ...sight, since: now });
  }
  effects = effects.filter((effect) => now - effect.since < (LASTS[effect.kind] ?? 0));
  for (const effect of effects) at(effect, () => drawEffect(effect, (now - effect.since) / (LASTS[effect.kind] ?? 1)));
  for (const [id, { text, since }] of bubbles) {
    const ship = match.ships.find((candidate) => candidate.id === id);
    if (now - since > BUBBLE_MS) bubbles.delete(id);
    else if (ship?.mode === FLYING) at(ship, () => drawBubble(text));
  }
}

/**
 * @param {Sight} sight
 * @param {number} progress from 0 to 1
 * @returns {void}
 */
function drawEffect(sight, progress) {
  pen.globalAlpha = 1 - progress;
  if (sight.kind === "impact") ring(4 + 14 * progress, "#fff", 1);
  if (sight.kind === "shockwave") ring(BLAST_RADIUS * Math.sqrt(progress), "#9fd8ff", 0.7, 6);
  if (sight.kind === "pickup") label(sight.label, -20 - 30 * progress, ITEMS[sight.label]?.colour ?? "#fff", 15);
  if (sight.kind !== "explosion") return;
  ring(10 + 45 * progress, "#ffb454", 0.6, 0);
  ring(14 + 80 * progress, seatColour(sight.seat), 1);
  for (let spark = 0; spark < 12; spark++) {
    const reach = Math.sqrt(progress) * (60 + ((spark * 37) % 70));
    at({ x: reach * Math.cos((spark * TAU) / 12), y: reach * Math.sin((spark * TAU) / 12) }, () => ring(2.5, "#ffe3b0", 1, 0));
  }
}

/**
 * @param {string} text
 * @returns {void}
 */
function drawBubble(text) {
  pen.fillStyle = "#f4f7ffe6";
  const half = pen.measureText(text).width / 2 + 10;
  pen.beginPath();
  pen.roundRect(-half, -90, 2 * half, 28, 9);
  for (const [i, [x, y]] of [[-6, -62], [6, -62], [0, -54]].entries()) pen[i ? "lineTo" : "moveTo"](x, y);
  pen.fill();
  label(text, -75, "#0b1120", FONT_SIZE);
}
