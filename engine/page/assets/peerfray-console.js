// The page of a game that has none of its own: it runs the program as a terminal would.

import { loadGame } from "./peerfray.js";

/** The characters of output that are kept. */
const SCROLLBACK = 50_000;
const output = /** @type {HTMLElement} */ (document.getElementById("console"));
const form = /** @type {HTMLFormElement} */ (document.getElementById("input"));
const field = /** @type {HTMLInputElement} */ (document.getElementById("line"));

let printed = "";
let showing = 0;

/**
 * @param {string} text
 * @returns {void}
 */
function print(text) {
  printed = (printed + text).slice(-SCROLLBACK);
  showing ||= setTimeout(show); // one layout for a burst of writes
}

/** @returns {void} */
function show() {
  const following = output.scrollHeight - output.scrollTop - output.clientHeight < 2;
  showing = 0;
  output.textContent = printed;
  if (following) output.scrollTop = output.scrollHeight;
}

/**
 * @param {string} text
 * @returns {void}
 */
function printLine(text) {
  print(`${printed === "" || printed.endsWith("\n") ? "" : "\n"}${text}\n`);
}

/** What has been typed and not yet read, and the program's read that waits for more. */
let unread = new Uint8Array();
let resume = () => {};

form.addEventListener("submit", (event) => {
  event.preventDefault();
  print(`${field.value}\n`);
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
  if (form.hidden) {
    form.hidden = false;
    if (document.activeElement === document.body) field.focus();
  }
  resume = () => {
    const taken = unread.subarray(0, length);
    unread = unread.subarray(taken.length);
    resume = () => {};
    buffer.set(taken, offset);
    done(null, taken.length);
  };
  if (unread.length > 0) setTimeout(() => resume());
}

/**
 * Gives the program its standard input and output. Go's own output waits for the end of a line, and
 * so would hide a prompt.
 * @returns {void}
 */
function connect() {
  /** @type {{read: typeof read, writeSync(file: number, bytes: Uint8Array): number}} */
  const fs = Reflect.get(globalThis, "fs");
  const [log, decoder] = [fs.writeSync, new TextDecoder()];
  fs.read = read;
  fs.writeSync = (file, bytes) => {
    print(decoder.decode(bytes, { stream: true }));
    return log(file, bytes);
  };
}

addEventListener("peerfray-exit", (event) => {
  const code = /** @type {CustomEvent<number>} */ (event).detail;
  printLine(`The program has ${code === 0 ? "ended" : `failed, with exit code ${code}`}. Reload the page to run it again.`);
  document.body.classList.add("exited");
  field.disabled = true;
});

try {
  await loadGame((text, share) => (output.textContent = share ? `${text} ${Math.floor(100 * share)}%` : text), connect);
  show();
} catch (error) {
  printLine(error instanceof Error ? error.message : String(error));
}
