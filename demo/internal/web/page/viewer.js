// The controls of a replay.

import { clockText, element, onPress, setText, show } from "./dom.js";
import { clearHud } from "./hud.js";
import { isGameKey } from "./input.js";
import { openFile } from "./remote-file.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
const SKIP_MS = 5000;
/** A frame that took longer than this was a hidden tab's, and does not count in full. */
const LONGEST_FRAME_MS = 100;

const slider = element("position", HTMLInputElement);
let paused = false;
let ended = false;
let speed = SPEEDS.indexOf(1);
let lastFrame = 0;

/**
 * At the end, Play starts again.
 * @returns {void}
 */
function togglePause() {
  paused = !paused && !ended;
  if (ended) seek(0);
}

/**
 * @param {number} position in milliseconds, which the slider keeps within the replay
 * @returns {void}
 */
function seek(position) {
  slider.valueAsNumber = position;
  peerfray.seek(slider.valueAsNumber);
  clearHud();
}

/**
 * @param {number} index of a speed
 * @returns {void}
 */
function setSpeed(index) {
  speed = Math.max(0, Math.min(SPEEDS.length - 1, index));
  setText("speed", `${SPEEDS[speed]}×`);
}

/** @type {Record<string, (() => void) | undefined>} */
const KEYS = {
  Space: togglePause,
  ArrowLeft: () => seek(slider.valueAsNumber - SKIP_MS),
  ArrowRight: () => seek(slider.valueAsNumber + SKIP_MS),
  ArrowUp: () => setSpeed(speed + 1),
  ArrowDown: () => setSpeed(speed - 1),
  Home: () => seek(0),
  End: () => seek(Number(slider.max)),
};

/**
 * @param {string} name of a file beside the page
 * @returns {Promise<void>}
 */
export async function openReplay(name) {
  const { size, read } = await openFile(encodeURIComponent(name)).catch((error) => {
    throw new Error(`Cannot play ${name}: ${error.message}`);
  });
  peerfray.watch(size, read);
  show("viewer", true);
  onPress("pause", togglePause);
  onPress("speed", () => setSpeed((speed + 1) % SPEEDS.length));
  slider.addEventListener("input", () => seek(slider.valueAsNumber));
  addEventListener("keydown", (event) => {
    const action = KEYS[event.code];
    if (!action || !isGameKey(event) || event.code === "Space" && (event.repeat || event.target instanceof HTMLButtonElement)) return;
    event.preventDefault(); // or the slider would move too
    action();
  });
}

/**
 * Returns how far to advance the replay in this frame.
 * @param {number} now
 * @returns {number}
 */
export function replayStep(now) {
  const elapsed = Math.min(LONGEST_FRAME_MS, now - lastFrame);
  lastFrame = now;
  return paused ? 0 : elapsed * SPEEDS[speed];
}

/**
 * @param {NonNullable<MatchView["replay"]>} replay
 * @returns {void}
 */
export function showViewer({ position, length, verdict, cut }) {
  ended = position >= length;
  Object.assign(slider, { max: length, value: position });
  setText("pause", paused || ended ? "Play" : "Pause");
  setText("elapsed", `${clockText(position)} / ${clockText(length)}`);
  setText("verdict", cut ? `The recording was cut short, and ends at ${clockText(length)}. ${verdict}` : verdict);
}
