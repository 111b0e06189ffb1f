// The page's loop: give the game the sticks, and show the scene that comes back.

import { HELP, forgetTaps, listen, sticks } from "./controls.js";
import { Ice } from "./ice.js";
import { loadGame } from "./peerfray.js";
import { play } from "./sound.js";

const [FACE_OFF, PLAYING, SCORED] = [0, 1, 2];
const TEAMS = ["Red", "Blue"];

const autopilot = new URLSearchParams(location.search).get("autopilot") === "1";

/**
 * The last that was shown.
 * @type {HockeyScene | undefined}
 */
export let scene;
/** @type {Ice | undefined} */
let ice;
let scorer = "";

/**
 * @param {string} id
 * @returns {HTMLInputElement}
 */
function part(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/**
 * Leaves the page alone if the text is there already.
 * @param {string} id
 * @param {string} text
 * @returns {void}
 */
function write(id, text) {
  if (part(id).textContent !== text) part(id).textContent = text;
}

/**
 * @param {NonNullable<typeof hockey>} game
 * @returns {Ice}
 */
function begin(game) {
  const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
  const made = new Ice(canvas, game.rink);
  listen(canvas, (event) => made.locate(event));
  part("pause").onclick = (event) => {
    game.pause();
    if (event.detail) part("pause").blur(); // after a click, Space should shoot
  };
  part("delay").onchange = () => game.setDelay(Number(part("delay").value));
  addEventListener("change", (event) => /** @type {HTMLElement} */ (event.target).blur());
  return made;
}

/**
 * @param {number} now
 * @returns {void}
 */
function frame(now) {
  if (globalThis.hockey) {
    ice ??= begin(globalThis.hockey);
    const players = Number(part("players").value);
    const given = autopilot ? [null] : sticks(players, scene?.Skaters.find((skater) => skater.Own && skater.First)?.At);
    const next = /** @type {HockeyScene} */ (JSON.parse(globalThis.hockey.frame(given)));
    if (next.End) return write("banner", next.End);
    scene = next;
    if (scene.Took || scene.Paused) forgetTaps();
    for (const effect of scene.Effects ?? []) {
      if (part("sound").checked) play(effect);
      if (effect.Kind === "goal" && !effect.Cancelled) scorer = effect.Name;
      ice.ripple(effect, now);
    }
    ice.draw(scene, now);
    write("help", HELP[players]);
    writeScene(scene);
  }
  requestAnimationFrame(frame);
}

/**
 * @param {HockeyScene} shown
 * @returns {void}
 */
function writeScene(shown) {
  const { Score, Seconds, Wins, Draws, Stats } = shown;
  write("red", `${Score[0]}`);
  write("blue", `${Score[1]}`);
  write("clock", Seconds || Score[0] !== Score[1] ? `${Math.floor(Seconds / 60)}:${String(Seconds % 60).padStart(2, "0")}` : "Overtime");
  write("standings", Wins[0] + Wins[1] + Draws ? `Games won: Red ${Wins[0]}, Blue ${Wins[1]}${Draws ? `, drawn ${Draws}` : ""}` : "");
  write("banner", bannerOf(shown));
  write("pause", shown.Paused ? "Resume" : "Pause");
  if ((part("overlay").hidden = !part("netcode").checked)) return;
  write("overlay", [
    `host       ${shown.Host}`,
    `frame      ${Stats.Frame}, ${Stats.Frame - Stats.Settled} beyond the settled one`,
    `rollback   ${Stats.Depth} frames now, ${Stats.Rollbacks} so far`,
    `delay      ${Stats.Delay} frames`,
    `stalls     ${Stats.Stalls}`,
    `replaced   ${Stats.Replaced} of your inputs`,
    `mismatches ${Stats.Mismatches}`,
  ].join("\n"));
}

/**
 * @param {HockeyScene} shown
 * @returns {string}
 */
function bannerOf({ Paused, Phase, Score, Skaters }) {
  const own = Skaters.find((skater) => skater.Own && skater.First);
  if (Paused) return "Paused";
  if (Phase === PLAYING) return "";
  if (Phase === FACE_OFF) return own ? ["You are Red: shoot right →", "← You are Blue: shoot left"][own.Team] : "Face-off";
  if (Phase === SCORED) return scorer ? `${scorer} scores!` : "Goal!";
  return Score[0] === Score[1] ? "A draw" : `${TEAMS[+(Score[1] > Score[0])]} wins`;
}

addEventListener("peerfray-exit", () => {
  globalThis.hockey = undefined;
  write("banner", "The game has stopped. Reload the page to play on.");
});

try {
  await loadGame((text) => write("banner", text));
  write("banner", "");
  requestAnimationFrame(frame);
} catch (error) {
  write("banner", /** @type {Error} */ (error).message);
}
