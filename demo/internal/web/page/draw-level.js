import { seatColour, teamColour } from "./colours.js";
import { at, label, pen, polygon, rectangle, ring } from "./pen.js";

const GRID = 100;
const GOAL_RADIUS = 60;

/** @type {Record<string, {colour: string, sign: string}>} */
export const ITEMS = {
  shield: { colour: "#4cc9f0", sign: "◆" },
  repair: { colour: "#6ee7a0", sign: "+" },
  cloak: { colour: "#b8c0d8", sign: "C" },
  overdrive: { colour: "#ff9f43", sign: "2×" },
  spread: { colour: "#ffd166", sign: "S" },
  lance: { colour: "#ff70a6", sign: "L" },
  missile: { colour: "#ffb454", sign: "M" },
  titan: { colour: "#ff5d5d", sign: "T" },
  mine: { colour: "#c792ea", sign: "×" },
  orbiter: { colour: "#7ee0d0", sign: "O" },
  power: { colour: "#f9f871", sign: "P" },
  bounty: { colour: "#ffd700", sign: "★" },
};

/**
 * @param {Level} level
 * @param {MatchView} match
 * @param {number} now
 * @returns {void}
 */
export function drawLevel({ bounds, rooms, walls, doors, triggers }, match, now) {
  const [left, top, right, bottom] = bounds;
  for (const [i, { box, water }] of rooms.entries()) rectangle(box, water ? "#0b2740" : i % 2 ? "#0e1527" : "#0b1120");
  pen.beginPath();
  for (let x = left + GRID; x < right; x += GRID) pen.rect(x, top, 1, bottom - top);
  for (let y = top + GRID; y < bottom; y += GRID) pen.rect(left, y, right - left, 1);
  pen.fillStyle = "#6f86c422";
  pen.fill();
  for (const { name, box } of rooms) at({ x: (box[0] + box[2]) / 2, y: box[1] + 42 }, () => label(name.toUpperCase(), 0, "#6f86c455", 20));
  rectangle(bounds, "transparent", "#45599a");

  for (const [i, box] of triggers.entries()) {
    pen.setLineDash([8, 8]);
    pen.lineDashOffset = match.armed[i] ? now / 60 : 0;
    rectangle(box, match.armed[i] ? "#7ee0d014" : "transparent", match.armed[i] ? "#7ee0d0aa" : "#45599a55");
  }
  pen.setLineDash([]);
  for (const [i, { box, locked }] of doors.entries()) drawDoor(box, locked, match.doors[i] ?? 0);
  for (const wall of walls) rectangle(wall, "#1d2a4d", "#45599a");
}

/**
 * A door parts in the middle, along its longer side.
 * @param {Box} box
 * @param {boolean} locked
 * @param {number} openness
 * @returns {void}
 */
function drawDoor([left, top, right, bottom], locked, openness) {
  const colour = locked ? "#e0566b" : "#d9a441";
  const leaf = (Math.max(right - left, bottom - top) / 2) * (1 - 0.92 * openness);
  const wide = right - left > bottom - top;
  rectangle(wide ? [left, top, left + leaf, bottom] : [left, top, right, top + leaf], `${colour}55`, colour);
  rectangle(wide ? [right - leaf, top, right, bottom] : [left, bottom - leaf, right, bottom], `${colour}55`, colour);
}

/**
 * @param {Thing} thing
 * @param {number} now
 * @returns {void}
 */
export function drawThing({ kind, team, seat, there }, now) {
  if (kind === "goal") {
    ring(GOAL_RADIUS, teamColour(team), 0.12, 0);
    ring(GOAL_RADIUS, teamColour(team), 0.7);
  } else if (kind === "laid") {
    ring(7, seatColour(seat), there && now % 700 < 350 ? 1 : 0.4, 0);
    ring(12, seatColour(seat), 0.35);
  } else if (kind === "flag") {
    if (!there) return;
    rectangle([-2, -30, 1, 14], "#e4eaf5");
    polygon(teamColour(team), [[1, -30], [30, -20 + 3 * Math.sin(now / 200)], [1, -8]]);
  } else {
    const { colour, sign } = ITEMS[kind];
    ring(there ? 16 + 1.5 * Math.sin(now / 220) : 10, colour, there ? 1 : 0.2);
    if (there) label(sign, 1, colour, sign.length > 1 ? 14 : 18);
  }
}
