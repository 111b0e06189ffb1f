// The network overlay: every player, and every link as its two ends report it.

import { seatColour } from "./colours.js";
import { element } from "./dom.js";
import { TAU } from "./pen.js";

const SIZE = 320;
const RADIUS = 112;
/** With more players than this, only the player's own links have room for their figures. */
const ALL_LABELS = 5;

/** @type {Record<string, {colour: string, dash: number[]} | undefined>} */
const ROUTES = {
  direct: { colour: "#6ee7a0", dash: [] },
  turn: { colour: "#5aa9ff", dash: [7, 4] },
  peer: { colour: "#ffd166", dash: [2, 4] },
};
const DOWN = { colour: "#ff6b6b", dash: [1, 7] };

const canvas = element("graph", HTMLCanvasElement);
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/**
 * @param {MatchView} match
 * @returns {void}
 */
export function drawMesh({ players, mesh }) {
  const places = new Map(players.map(({ seat }, i) => {
    const angle = (i / players.length - 0.25) * TAU;
    return [seat, { x: RADIUS * Math.cos(angle), y: RADIUS * Math.sin(angle) }];
  }));
  const self = players.find((player) => player.self)?.seat;
  canvas.width = canvas.height = 2 * SIZE;
  pen.setTransform(2, 0, 0, 2, SIZE, SIZE);
  Object.assign(pen, { textAlign: "center", textBaseline: "middle", lineCap: "round", lineJoin: "round" });

  /** One report for each pair: the player's own, or else the lower seat's. @type {Map<number, MeshLink>} */
  const pairs = new Map();
  for (const link of (mesh ?? []).toSorted((a, b) => +(a.from === self) - +(b.from === self) || b.from - a.from)) {
    pairs.set(Math.min(link.from, link.to) * 256 + Math.max(link.from, link.to), link);
  }
  for (const pass of [drawLine, drawFigures]) {
    for (const link of pairs.values()) {
      const [from, to] = [places.get(link.from), places.get(link.to)];
      if (from && to && (pass === drawLine || players.length <= ALL_LABELS || link.from === self)) pass(link, from, to);
    }
  }
  for (const player of players) drawPlayer(player, places.get(player.seat) ?? { x: 0, y: 0 });
}

/**
 * @param {MeshLink} link
 * @param {Place} from
 * @param {Place} to
 * @returns {void}
 */
function drawLine({ route }, from, to) {
  const { colour, dash } = (Object.hasOwn(ROUTES, route) && ROUTES[route]) || DOWN;
  Object.assign(pen, { strokeStyle: `${colour}99`, lineWidth: 1.5 });
  pen.setLineDash(dash);
  pen.beginPath();
  pen.moveTo(from.x, from.y);
  pen.lineTo(to.x, to.y);
  pen.stroke();
  pen.setLineDash([]);
}

/**
 * @param {MeshLink} link
 * @param {Place} from
 * @param {Place} to
 * @returns {void}
 */
function drawFigures({ route, rtt, loss }, from, to) {
  const share = 0.6; // off the middle, where opposite links cross
  write(ROUTES[route] ? `${rtt} ms ${loss}%` : "down", from.x + share * (to.x - from.x), from.y + share * (to.y - from.y), "#c3cde2", 10);
}

/**
 * @param {PlayerView} player
 * @param {Place} place
 * @returns {void}
 */
function drawPlayer({ name, seat, host, self }, { x, y }) {
  Object.assign(pen, { fillStyle: seatColour(seat), strokeStyle: "#fff", lineWidth: 2.5 });
  pen.beginPath();
  pen.arc(x, y, host ? 11 : 7, 0, TAU);
  pen.fill();
  if (host) pen.stroke();
  write(`${self ? "You" : [...name].slice(0, 10).join("")}${host ? " (host)" : ""}`, x, y + (y < 0 ? -22 : 22), seatColour(seat), 12);
}

/**
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {string} colour
 * @param {number} size
 * @returns {void}
 */
function write(text, x, y, colour, size) {
  Object.assign(pen, { font: `${size}px system-ui, sans-serif`, fillStyle: colour, strokeStyle: "#0d1322", lineWidth: 4 });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}
