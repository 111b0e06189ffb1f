// The controls of a replay.

import { clockText, element, onPress, setText, show } from "./dom.js";
import { isGameKey } from "./input.js";
import { openFile } from "./ranges.js";

const SPEEDS = [1, 2, 4, 8, 0.25, 0.5];
/** A frame that took longer than this was a hidden tab's, and does not count in full. */
const LONGEST_FRAME_MS = 100;

const slider = element("position", HTMLInputElement);
let paused = false;
let speed = 1;
let lastFrame = 0;

/** @returns {void} */
function togglePause() {
  paused = !paused;
  setText("pause", paused ? "Play" : "Pause");
}

/**
 * @param {string} name of a file beside the page
 * @returns {Promise<void>}
 */
export async function openReplay(name) {
  const { size, read } = await openFile(encodeURIComponent(name));
  peerfray.watch(size, read);
  document.body.classList.add("replay");
  show("viewer", true);
  onPress("pause", togglePause);
  onPress("speed", () => {
    speed = SPEEDS[(SPEEDS.indexOf(speed) + 1) % SPEEDS.length];
    setText("speed", `${speed}×`);
  });
  slider.addEventListener("input", () => {
    peerfray.seek(slider.valueAsNumber);
    for (const id of ["feed", "lines"]) element(id, HTMLElement).replaceChildren();
  });
  addEventListener("keydown", (event) => isGameKey(event) && event.code === "Space" && !(event.target instanceof HTMLButtonElement) && togglePause());
}

/**
 * Returns how far to wind the replay on in this frame.
 * @param {number} now
 * @returns {number}
 */
export function replayStep(now) {
  const elapsed = Math.min(LONGEST_FRAME_MS, now - lastFrame);
  lastFrame = now;
  return paused ? 0 : elapsed * speed;
}

/**
 * @param {NonNullable<MatchView["replay"]>} replay
 * @returns {void}
 */
export function showViewer({ position, length, verdict }) {
  Object.assign(slider, { max: length, value: position });
  setText("elapsed", `${clockText(position)} / ${clockText(length)}`);
  setText("verdict", verdict);
}
