// The scoreboard, which becomes the lobby and the score screen between rounds.

import { seatColour, TEAMS } from "./colours.js";
import { element, onPress, setText, show, textElement } from "./dom.js";

const BIKES = ["dart", "manta", "wasp", "anvil"];

/** @type {PlayerView | undefined} */
let self;
let teams = 0;

onPress("ready", () => peerfray.type("/ready"));
onPress("watch", () => peerfray.type(self?.fighting ? "/watch" : "/play"));
onPress("bike", () => peerfray.type(`/bike ${BIKES[((self?.bike ?? 0) + 1) % BIKES.length]}`));
onPress("team", () => peerfray.type(`/team ${TEAMS[(self?.team ?? 0) % teams].name}`));

/**
 * @param {MatchView} match
 * @returns {void}
 */
export function showScoreboard(match) {
  const between = match.phase === "lobby" || match.phase === "scores";
  self = match.players.find((player) => player.self);
  teams = match.teams?.length ?? 0;
  const ranked = match.players.toSorted((a, b) => +b.fighting - +a.fighting || a.team - b.team || b.score - a.score || a.deaths - b.deaths);
  element("players", HTMLElement).replaceChildren(...ranked.map((player) => row(player, between, match.replay !== null)));
  const board = element("scores", HTMLElement);
  if (between && !board.classList.contains("between")) element("notices", HTMLElement).append(board);
  if (!between && board.classList.contains("between")) element("right", HTMLElement).prepend(board);
  board.classList.toggle("between", between);
  board.classList.toggle("lobby", match.phase === "lobby");
  if (!between) return;

  const left = Math.ceil(match.phaseLeft / 1000);
  setText("heading", match.phase === "lobby" ? match.title : match.verdict);
  if (match.phase === "scores") setText("waiting", `The next level comes in ${left} s.`);
  else setText("waiting", `${match.aim} It starts when two or more are here and all are ready${left > 0 ? `, or in ${left} s` : ""}.`);
  show("choices", self !== undefined);
  show("team", teams > 0);
  setText("ready", self?.ready ? "Not ready" : "Ready");
  setText("watch", self?.fighting ? "Watch" : "Play");
  setText("bike", `Ship: ${BIKES[self?.bike ?? 0]}`);
  setText("team", `Team: ${TEAMS[(self?.team ?? 0) - 1]?.name ?? "any"}`);
}

/**
 * @param {PlayerView} player
 * @param {boolean} between rounds
 * @param {boolean} recorded
 * @returns {HTMLElement}
 */
function row(player, between, recorded) {
  const made = document.createElement("tr");
  const notes = [
    between && player.ready && "ready", !player.fighting && "watching", player.admin && "admin", player.host && "host", !recorded && describeLink(player),
  ];
  made.className = player.self ? "self" : "";
  made.append(
    textElement("td", player.name, seatColour(player.seat)),
    ...[player.score, player.kills, player.deaths].map((count) => textElement("td", player.fighting ? String(count) : "")),
    textElement("td", notes.filter(Boolean).join(" · ")),
  );
  return made;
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
