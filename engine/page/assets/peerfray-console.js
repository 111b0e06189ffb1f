// The page of a game that has none of its own: it runs the program as a terminal would.

import { loadGame } from "./peerfray.js";

const MAX_LINES = 20;
const output = /** @type {HTMLElement} */ (document.getElementById("console"));
const field = /** @type {HTMLInputElement} */ (document.getElementById("line"));
const log = console.log;

/** @type {string[]} */
const lines = [];

// Go writes its standard output and standard error here.
console.log = (...parts) => {
  log(...parts);
  lines.push(parts.join(" "));
  lines.splice(0, lines.length - MAX_LINES);
  output.textContent = lines.join("\n");
};

/** What has been typed and not yet read, and the program's read that waits for more. */
let unread = new Uint8Array();
let resume = () => {};

field.form?.addEventListener("submit", (event) => {
  event.preventDefault();
  unread = Uint8Array.from([...unread, ...new TextEncoder().encode(`${field.value}\n`)]);
  field.value = "";
  resume();
});

/**
 * Go reads its standard input through this, which has the form of Node's fs.read.
 * @param {number} _file
 * @param {Uint8Array} buffer
 * @param {number} offset
 * @param {number} length
 * @param {null} _position
 * @param {(error: null, count: number) => void} done
 * @returns {void}
 */
function read(_file, buffer, offset, length, _position, done) {
  resume = () => {
    const taken = unread.subarray(0, length);
    unread = unread.subarray(taken.length);
    resume = () => {};
    buffer.set(taken, offset);
    done(null, taken.length);
  };
  if (unread.length > 0) setTimeout(() => resume());
}

try {
  await loadGame((text) => (output.textContent = text), () => Object.assign(Reflect.get(globalThis, "fs"), { read }));
} catch (error) {
  console.log(String(error));
}
