// Joins the match, and runs the page's frames. The rules are in WebAssembly.

import { drawMap } from "./map.js";
import { showPanel } from "./panel.js";
import { findInvite, loadGame } from "./peerfray.js";
import { keepSeat, keptSeat } from "./peerfray-seat.js";
import { toolInHand } from "./pointer.js";
import { byId, inputById } from "./ui.js";

/** A hidden tab gets no animation frames, so a timer keeps it up to date. */
const HIDDEN_FRAME_MS = 500;

/**
 * The tiles and the last frame, for scripts that drive the page too.
 * @type {ParkPlanes}
 */
export const planes = { surfaces: new Uint8Array(), edges: new Uint8Array(), owned: new Uint8Array(), signs: [] };
/** @type {ParkScene | undefined} */
export let scene;

let joined = false;
/** The strokes that are not confirmed, as JSON, and where the tab keeps them for after a reload. */
const unconfirmed = { key: "", json: "" };

/**
 * @param {string} text
 * @returns {void}
 */
function report(text) {
  byId("status").textContent = text;
}

/**
 * @param {string} invite
 * @returns {void}
 */
function join(invite) {
  const name = inputById("name").value;
  keepSeat({ name, identity: builder.join(invite, name, keptSeat().identity, unconfirmed.json), inUse: true });
  report("Connecting…");
  inputById("join").disabled = joined = true;
}

/**
 * @param {string} invite
 * @returns {void}
 */
function recallUnconfirmed(invite) {
  unconfirmed.key = `builder.unconfirmed.${new URL(invite).pathname}`;
  try {
    unconfirmed.json = sessionStorage.getItem(unconfirmed.key) ?? "";
  } catch {
    // Storage is switched off, so the question before leaving is the only guard.
  }
}

/**
 * @param {string} json
 * @returns {void}
 */
function keepUnconfirmed(json) {
  if (json === unconfirmed.json) return;
  unconfirmed.json = json;
  try {
    sessionStorage.setItem(unconfirmed.key, json);
  } catch {
    // As above.
  }
}

/** @returns {void} */
function frame() {
  if (!joined) return;
  const tool = toolInHand();
  scene = /** @type {ParkScene} */ (JSON.parse(builder.frame(tool, planes)));
  keepUnconfirmed(JSON.stringify(scene.Unconfirmed));
  byId("rescue").hidden = !scene.End || !scene.Unsaved;
  byId("door").hidden = scene.Ready;
  byId("park").hidden = !scene.Ready;
  if (scene.End) {
    report(scene.End);
    inputById("join").disabled = joined = false;
  } else if (scene.Ready) {
    showPanel(scene, tool);
    drawMap(scene, planes, tool);
  }
}

/** @returns {void} */
function animate() {
  requestAnimationFrame(animate);
  frame();
}

addEventListener("beforeunload", (event) => {
  if (scene?.Unconfirmed || scene?.Unsaved) event.preventDefault();
});

try {
  const invite = await findInvite(await loadGame(report));
  recallUnconfirmed(invite);
  report("");
  inputById("join").disabled = false;
  byId("door").addEventListener("submit", (event) => {
    event.preventDefault();
    join(invite);
  });
  const known = new URLSearchParams(location.search).get("name") ?? keptSeat().name;
  if (known) {
    inputById("name").value = known;
    join(invite);
  }
  animate();
  setInterval(() => document.hidden && frame(), HIDDEN_FRAME_MS);
} catch (error) {
  report(error instanceof Error ? error.message : String(error));
}
