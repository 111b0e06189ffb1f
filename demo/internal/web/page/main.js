// The page draws and reads input. The match itself is played in WebAssembly.

import { addLine } from "./chat.js";
import { notePlayers } from "./colours.js";
import { element, show, showPopup } from "./dom.js";
import { draw } from "./draw.js";
import { addNotice, clearHud, showHud } from "./hud.js";
import { readControls } from "./input.js";
import { watchOrigin } from "./invite.js";
import { comeBack, keepPlayer, openJoinScreen, report, reportFailure } from "./join-screen.js";
import { drawMesh } from "./mesh.js";
import { findInvite, loadGame } from "./peerfray.js";
import { playSights } from "./sound.js";
import { openReplay, replayStep, showViewer } from "./viewer.js";

/** A hidden tab gets no animation frames, so a timer keeps its ship in the fight. */
const HIDDEN_FRAME_MS = 100;
const SLOW_FRAME_MS = 50;

const replay = new URLSearchParams(location.search).get("replay");
let playing = false;
let animatedAt = 0;
/** @type {Level | undefined} */
let level;

/**
 * The last frame, for scripts that drive the page.
 * @type {Scene | undefined}
 */
export let scene;

/** @returns {void} */
function frame() {
  if (!playing) return;
  const now = performance.now();
  const withMesh = !element("mesh", HTMLElement).hidden;
  const before = scene?.match;
  scene = /** @type {Scene} */ (JSON.parse(peerfray.frame(readControls(before?.ships.find((ship) => ship.own)), replayStep(now), withMesh)));
  const { match, end } = scene;
  level = scene.level ?? level;
  show("hud", match !== null);
  show("entry", match === null);
  if (match && level && !match.replay?.waiting) present(level, match, withMesh, now);
  if (match && !replay) keepPlayer(match);
  scene.lines?.forEach(addLine);
  scene.notices?.forEach(addNotice);
  if (!end) return;
  playing = false;
  if (replay) reportFailure(`Cannot play ${replay}: ${end.message}`);
  else comeBack(end);
}

/**
 * @param {Level} level
 * @param {MatchView} match
 * @param {boolean} withMesh
 * @param {number} now
 * @returns {void}
 */
function present(level, match, withMesh, now) {
  notePlayers(match.players);
  showHud(match, now);
  if (document.hidden) return;
  draw(level, match, now);
  playSights(match);
  if (withMesh) drawMesh(match);
  if (match.replay) showViewer(match.replay);
}

/** @returns {void} */
function startPlaying() {
  playing = true;
  clearHud();
  showPopup("");
}

/**
 * A browser draws ahead of other tasks, so on a slow device packets would pile up behind the
 * frames. After a slow frame, the next is asked for from the back of the queue.
 * @returns {void}
 */
function animate() {
  const now = performance.now();
  if (now - animatedAt < SLOW_FRAME_MS) requestAnimationFrame(animate);
  else setTimeout(() => requestAnimationFrame(animate));
  animatedAt = now;
  frame();
}

try {
  document.body.classList.toggle("replay", Boolean(replay));
  const build = await loadGame(report);
  if (replay) {
    await openReplay(replay);
    startPlaying();
  } else {
    if (!build.exported) watchOrigin();
    const invite = await findInvite(build).catch((/** @type {Error} */ error) => error);
    openJoinScreen(build, invite instanceof Error ? "" : invite, startPlaying);
    if (invite instanceof Error) reportFailure(invite);
  }
  animate();
  setInterval(() => document.hidden && frame(), HIDDEN_FRAME_MS);
} catch (error) {
  reportFailure(error);
}
