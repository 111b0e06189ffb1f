import { teamColour } from "./colours.js";
import { clockText, element, onPress, setText, show, showPopup, textElement } from "./dom.js";
import { clearEffects } from "./draw-effects.js";
import { FLYING } from "./draw-ships.js";
import { isGameKey } from "./input.js";
import { showInvite } from "./invite.js";
import { showScoreboard } from "./scoreboard.js";
import { play, toggleSound } from "./sound.js";

const REFRESH_MS = 200;
const MAX_FEED = 5;

let refreshedAt = -Infinity;

/** @returns {void} */
function toggleMesh() {
  show("mesh", element("mesh", HTMLElement).hidden);
}

/** @returns {void} */
function toggleHelp() {
  showPopup(element("keys", HTMLElement).hidden ? "keys" : "");
}

/** @type {Record<string, (() => void) | undefined>} */
const SHORTCUTS = { KeyN: toggleMesh, KeyH: toggleHelp, KeyM: toggleSound, Escape: () => showPopup("") };

addEventListener("keydown", (event) => isGameKey(event) && !event.repeat && SHORTCUTS[event.code]?.());
onPress("network", toggleMesh);
onPress("help", toggleHelp);
onPress("leave", () => {
  showPopup("leaving");
  element("stay", HTMLElement).focus();
});
onPress("stay", () => showPopup(""));
onPress("really-leave", () => peerfray.leave());
element("keys", HTMLElement).addEventListener("click", toggleHelp);
element("mesh", HTMLElement).addEventListener("click", toggleMesh);

// A small screen keeps most buttons in a menu, which any of them closes.
const menu = element("menu", HTMLButtonElement);
element("buttons", HTMLElement).addEventListener("click", (event) => {
  menu.setAttribute("aria-expanded", String(event.target === menu && menu.getAttribute("aria-expanded") === "false"));
  menu.blur();
});

/**
 * Takes away all that was said and shown, for another match or another moment of a replay.
 * @returns {void}
 */
export function clearHud() {
  for (const id of ["feed", "lines"]) element(id, HTMLElement).replaceChildren();
  clearEffects();
  refreshedAt = -Infinity;
}

/**
 * @param {Notice} notice
 * @returns {void}
 */
export function addNotice({ topic, text }) {
  const feed = element("feed", HTMLOListElement);
  feed.append(Object.assign(textElement("li", text), { className: topic }));
  while (feed.children.length > MAX_FEED) feed.children[0].remove();
  if (topic === "goal") play("goal");
}

/**
 * @param {MatchView} match
 * @param {number} now in milliseconds
 * @returns {void}
 */
export function showHud(match, now) {
  const own = match.ships.find((ship) => ship.own);
  show("vitals", own !== undefined && match.phase !== "scores");
  show("pad", own !== undefined && match.phase === "playing");
  if (own) {
    element("hull", HTMLMeterElement).value = own.hull / own.limits[0];
    element("shield", HTMLMeterElement).value = own.shield / Math.max(1, own.limits[1]);
  }
  const banner = bannerFor(match, own);
  setText("banner", banner);
  show("banner", banner !== "");
  if (now - refreshedAt < REFRESH_MS) return;
  refreshedAt = now;

  const host = match.players.find((player) => player.host);
  const limited = match.phase === "playing" && match.phaseLeft >= 0;
  setText("clock", clockText(limited ? match.phaseLeft : match.millis));
  setText("title", match.title);
  setText("hosting", `${host?.self ? "You host" : `${host?.name ?? "Nobody"} hosts`} ${match.code} · ${match.date}`);
  element("teams", HTMLElement).replaceChildren(...(match.teams ?? []).map((score, i) => textElement("b", String(score), teamColour(i + 1))));
  setText("weapon", match.kit.weapon);
  setText("items", (match.kit.items ?? []).join(" · "));
  setText("wealth", `${match.kit.experience} xp · ${match.kit.gold} gold`);
  showScoreboard(match);
  if (!match.replay) showInvite(match, now);
}

/**
 * @param {MatchView} match
 * @param {ShipView | undefined} own
 * @returns {string}
 */
function bannerFor(match, own) {
  const others = match.players.filter((player) => !player.self);
  if (match.stalled && others.length > 0 && others.every((player) => player.route === "none")) return "Nobody is in reach. Reconnecting…";
  if (match.stalled) return "The host is out of reach. Choosing another…";
  if (!match.replay && others.length === match.players.length) return "Reconnecting…";
  if (match.paused) return "Paused";
  if (match.phase === "countdown") return `${match.aim} ${Math.ceil(match.phaseLeft / 1000)}`;
  if (match.phase !== "playing" || match.replay) return "";
  if (!own) return match.players.some((player) => player.self && player.fighting) ? "" : "You are watching. Type /play to join in.";
  return own.mode === FLYING ? match.advice : "Shot down. Respawning…";
}
