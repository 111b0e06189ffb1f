// Turns keys and the pointer into sticks.

/** @typedef {Record<"left" | "right" | "up" | "down" | "shoot" | "dash", string>} Keys */

/** @type {Keys} */
const FIRST = { left: "KeyA", right: "KeyD", up: "KeyW", down: "KeyS", shoot: "Space", dash: "KeyE" };
/** @type {Keys} */
const SECOND = { left: "ArrowLeft", right: "ArrowRight", up: "ArrowUp", down: "ArrowDown", shoot: "Enter", dash: "Period" };
const GAME_KEYS = [FIRST, SECOND].flatMap((keys) => Object.values(keys));

/** By the number of players. */
export const HELP = [
  "You are watching.",
  "WASD or the arrows skate, Space shoots, and E dashes. Or hold the pointer where you want to go.",
  "First player: WASD, Space and E. Second player: the arrows, Enter and the full stop.",
];

/** How far from a skater the pointer gives a full push. */
const FULL_PUSH = 40;

/** @type {Set<string>} */
const held = new Set();
/**
 * Keys that went down since the game last took the sticks. A tap may be over before the next frame.
 * @type {Set<string>}
 */
const tapped = new Set();
/** @type {HockeyPoint | undefined} */
let pointer;

/**
 * @param {HTMLElement} ice
 * @param {(event: PointerEvent) => HockeyPoint} locate
 * @returns {void}
 */
export function listen(ice, locate) {
  addEventListener("keydown", (event) => {
    if (event.target !== document.body || event.ctrlKey || event.metaKey || event.altKey || !GAME_KEYS.includes(event.code)) return;
    event.preventDefault();
    held.add(event.code);
    tapped.add(event.code);
  });
  addEventListener("keyup", (event) => held.delete(event.code));
  addEventListener("blur", () => held.clear());
  ice.onpointerdown = (event) => {
    ice.setPointerCapture(event.pointerId);
    pointer = locate(event);
  };
  ice.onpointermove = (event) => (pointer &&= locate(event));
  ice.onlostpointercapture = () => (pointer = undefined);
}

/**
 * @param {number} players
 * @param {HockeyPoint | undefined} first where the first player is
 * @returns {HockeyStick[]}
 */
export function sticks(players, first) {
  const all = (players === 1 ? [[FIRST, SECOND]] : [[FIRST], [SECOND]]).slice(0, players).map(stickOf);
  if (pointer && first && players > 0) {
    const [x, y] = [pointer.X - first.X, pointer.Y - first.Y];
    const full = Math.max(FULL_PUSH, Math.hypot(x, y));
    all[0] = { ...all[0], x: x / full, y: y / full, shoot: true };
  }
  return all;
}

/** @returns {void} */
export function forgetTaps() {
  tapped.clear();
}

/**
 * @param {Keys[]} layouts
 * @returns {HockeyStick}
 */
function stickOf(layouts) {
  /** @param {keyof Keys} action */
  const does = (action) => layouts.some((keys) => held.has(keys[action]) || tapped.has(keys[action]));
  return { x: +does("right") - +does("left"), y: +does("down") - +does("up"), shoot: does("shoot"), dash: does("dash") };
}
