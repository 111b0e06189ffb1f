// The page draws and reads input. The match itself is played in WebAssembly.

import { notePlayers } from "./colours.js";
import { element, show } from "./dom.js";
import { comeBack, openDoor, report, reportFailure } from "./door.js";
import { draw } from "./draw.js";
import { addNotice, showHud } from "./hud.js";
import { readControls } from "./input.js";
import { shareOwnAddress } from "./links.js";
import { drawMesh } from "./mesh.js";
import { findInvite, loadGame, trackerOf } from "./peerfray.js";
import { playSights } from "./sound.js";
import { addLine } from "./talk.js";
import { openReplay, replayStep, showViewer } from "./viewer.js";

/** A hidden tab gets no animation frames, so a timer keeps its ship in the fight. */
const HIDDEN_FRAME_MS = 100;

let playing = false;
let exported = false;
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
  show("door", match === null);
  if (match && level && !match.replay?.waiting) present(level, match, withMesh, now);
  // A page that found its match in a list comes back to it after a reload.
  if (match && !before && exported && location.pathname.endsWith("/")) rememberMatch(match);
  scene.lines?.forEach(addLine);
  scene.notices?.forEach(addNotice);
  if (!end) return;
  playing = false;
  comeBack(end);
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

/**
 * @param {MatchView} match
 * @returns {void}
 */
function rememberMatch({ code, invite }) {
  const address = new URL(location.href);
  address.searchParams.set("code", code);
  address.hash = invite.match(/#meet=.*/)?.[0] ?? "";
  history.replaceState(null, "", address);
}

/** @returns {void} */
function animate() {
  requestAnimationFrame(animate);
  frame();
}

try {
  const build = await loadGame(report);
  const replay = new URLSearchParams(location.search).get("replay");
  if ((exported = build.exported && !replay)) shareOwnAddress(trackerOf(build));
  if (replay) {
    await openReplay(replay);
    playing = true;
  } else {
    openDoor({ invite: await findInvite(build), tracker: trackerOf(build) }, () => (playing = true));
  }
  animate();
  setInterval(() => document.hidden && frame(), HIDDEN_FRAME_MS);
} catch (error) {
  reportFailure(error);
}
