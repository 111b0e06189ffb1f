export const TEAMS = [
  { name: "red", colour: "#ff6b6b" },
  { name: "blue", colour: "#5aa9ff" },
  { name: "green", colour: "#6ee7a0" },
  { name: "gold", colour: "#ffd166" },
];

/** @type {PlayerView[]} */
let players = [];

/**
 * @param {PlayerView[]} present
 * @returns {void}
 */
export function notePlayers(present) {
  players = present;
}

/**
 * @param {number} seat
 * @returns {PlayerView | undefined}
 */
export function playerAt(seat) {
  return players.find((player) => player.seat === seat);
}

/**
 * @param {number} team from 1, or 0 for the neutral colour
 * @returns {string}
 */
export function teamColour(team) {
  return TEAMS[team - 1]?.colour ?? "#f4f7ff";
}

/**
 * Returns the colour of a seat's team, or else its own. The golden angle keeps neighbours apart.
 * @param {number} seat
 * @returns {string}
 */
export function seatColour(seat) {
  const team = playerAt(seat)?.team;
  return team ? teamColour(team) : `hsl(${(195 + seat * 137.5) % 360} 90% 66%)`;
}
