// The page of a game that has none of its own: it runs the program, and shows what that prints.

import { loadGame } from "./peerfray.js";

const MAX_LINES = 20;
const output = /** @type {HTMLElement} */ (document.getElementById("console"));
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

loadGame((text) => (output.textContent = text)).catch((error) => console.log(String(error)));
