import { element, seatColour, textElement } from "./dom.js";
import { linkWithSeat } from "./seat.js";

const MAX_LINES = 9;
const SCORES_EVERY_MS = 250;
const ORIGIN_EVERY_MS = 2000;

const lines = element("lines", HTMLOListElement);
const banner = element("banner", HTMLElement);
const moved = element("moved", HTMLElement);

let scoresAt = -Infinity;
let originAt = -Infinity;
let originGone = false;

/**
 * @param {Line} line
 * @returns {void}
 */
export function addLine(line) {
  const item = document.createElement("li");
  item.className = line.kind;
  if (line.kind === "say") item.append(textElement("bdi", line.from, seatColour(line.seat)), ": ");
  item.append(textElement("bdi", line.text));
  lines.append(item);
  while (lines.children.length > MAX_LINES) lines.children[0].remove();
}

/**
 * @param {MatchView} match
 * @param {number} now in milliseconds
 * @returns {void}
 */
export function showHud(match, now) {
  const [own] = match.ships;
  element("hull", HTMLMeterElement).value = own.hull;
  element("shield", HTMLMeterElement).value = own.shield;
  if (now - scoresAt < SCORES_EVERY_MS) return;
  scoresAt = now;

  const seconds = Math.floor(match.millis / 1000);
  const host = match.players.find((player) => player.host);
  setText("clock", `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`);
  setText("code", match.code);
  setText("hosting", host?.self ? "You are the host" : `Host: ${host?.name ?? "none"}`);
  setText("weapon", match.weapon);
  const ranked = match.players.toSorted((a, b) => b.score - a.score || a.deaths - b.deaths);
  element("players", HTMLElement).replaceChildren(...ranked.map(scoreRow));

  banner.textContent = match.stalled ? "The host is out of reach. Choosing another…" : own.hull === 0 ? "Shot down. Respawning…" : "";
  banner.hidden = banner.textContent === "";
  showLinks(match.invite, now);
}

/**
 * @param {string} id
 * @param {string} text
 * @returns {void}
 */
function setText(id, text) {
  const target = element(id, HTMLElement);
  if (target.textContent !== text) target.textContent = text; // rewriting it would end a selection
}

/**
 * @param {PlayerView} player
 * @returns {HTMLElement}
 */
function scoreRow(player) {
  const row = document.createElement("tr");
  row.className = player.self ? "self" : "";
  row.append(
    textElement("td", player.name, seatColour(player.seat)),
    textElement("td", String(player.score)),
    textElement("td", String(player.deaths)),
    textElement("td", [player.host ? "host" : "", describeLink(player)].filter(Boolean).join(" · ")),
  );
  return row;
}

/**
 * @param {PlayerView} player
 * @returns {string}
 */
function describeLink(player) {
  if (player.self) return "you";
  if (player.route === "none") return "stalled";
  if (player.away) return "away";
  return `${player.rtt} ms${player.route === "direct" ? "" : ", relayed"}`;
}

/**
 * Shows the invite and, once this page can no longer be reloaded, a way back in.
 * @param {string} invite a link, or a bare code if no member serves a page
 * @param {number} now
 * @returns {void}
 */
function showLinks(invite, now) {
  if (now - originAt >= ORIGIN_EVERY_MS) {
    originAt = now;
    fetch("healthz", { signal: AbortSignal.timeout(ORIGIN_EVERY_MS) }).then(() => (originGone = false), () => (originGone = true));
  }
  const isLink = /^https?:\/\//.test(invite);
  const anchor = element("invite", HTMLAnchorElement);
  anchor.hidden = !isLink;
  moved.hidden = !isLink || !originGone;
  if (isLink) {
    anchor.href = invite;
    element("survivor", HTMLAnchorElement).href = linkWithSeat(invite);
  }
}
