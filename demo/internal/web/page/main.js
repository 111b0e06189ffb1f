// The page draws and reads input. The match itself is played in WebAssembly.

import { element } from "./dom.js";
import { draw } from "./draw.js";
import { addLine, showHud } from "./hud.js";
import { readControls } from "./input.js";
import { findInvite, loadPeer } from "./load.js";
import { keepSeat, keptSeat } from "./seat.js";

/** A hidden tab gets no animation frames, so a timer keeps its ship in the fight. */
const HIDDEN_FRAME_MS = 100;

const query = new URLSearchParams(location.search);
const door = element("door", HTMLFormElement);
const hud = element("hud", HTMLElement);
const name = element("name", HTMLInputElement);
const password = element("password", HTMLInputElement);
const joinButton = element("join", HTMLButtonElement);

let invite = "";
let playing = false;

/**
 * The last frame, for scripts that drive the page.
 * @type {Scene | undefined}
 */
export let scene;

/**
 * @param {string} text
 * @param {boolean} [failed]
 * @returns {void}
 */
function report(text, failed = false) {
  Object.assign(element("status", HTMLElement), { textContent: text, className: failed ? "failed" : "" });
}

/** @returns {void} */
function join() {
  report("Connecting…");
  joinButton.disabled = playing = true;
  const player = { name: name.value, password: password.value };
  const identity = peerfray.join({ ...player, invite, identity: keptSeat().identity, autopilot: query.get("autopilot") === "1" });
  keepSeat({ ...player, identity, inUse: true });
}

/** @returns {void} */
function frame() {
  if (!playing) return;
  const now = performance.now();
  scene = /** @type {Scene} */ (JSON.parse(peerfray.frame(...readControls())));
  scene.lines.forEach(addLine);
  hud.hidden = !scene.match;
  door.hidden = !hud.hidden;
  if (scene.match) {
    if (!document.hidden) draw(scene.match, now);
    showHud(scene.match, now);
  }
  if (scene.end) end(scene.end.code, scene.end.message);
}

/**
 * @param {string} code
 * @param {string} message
 * @returns {void}
 */
function end(code, message) {
  joinButton.disabled = playing = false;
  report(message, code !== "left");
  if (code === "left" && !document.hidden) keepSeat({ name: "" }); // so that a reload does not rejoin
  if (code === "wrong_password") {
    if (password.value === "") report("This match needs a password");
    element("secret", HTMLElement).hidden = false;
    password.focus();
  }
}

/** @returns {void} */
function animate() {
  requestAnimationFrame(animate);
  frame();
}

door.addEventListener("submit", (event) => {
  event.preventDefault();
  join();
});
element("leave", HTMLButtonElement).addEventListener("click", () => peerfray.leave());

name.value = query.get("name") ?? keptSeat().name;
password.value = keptSeat().password;
const known = name.value !== "";
joinButton.disabled = true;
try {
  [invite] = await Promise.all([findInvite(), loadPeer(report)]);
  report("");
  joinButton.disabled = false;
  animate();
  setInterval(() => document.hidden && frame(), HIDDEN_FRAME_MS);
  if (known) join();
} catch (error) {
  report(error instanceof Error ? error.message : String(error), true);
}
