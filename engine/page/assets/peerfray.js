// Loads a game's WebAssembly, and finds the match that its page was opened for.

import { download } from "./peerfray-download.js";
import { keepSeat, keptSeat } from "./peerfray-seat.js";

const BUILD_POLL_MS = 500;

/**
 * @typedef {object} Build
 * @property {boolean} done
 * @property {string} error
 * @property {string} id
 * @property {number} size of the WebAssembly, in bytes
 * @property {boolean} exported whether the page is on static hosting, rather than at a peer's door
 * @property {string} tracker of an exported page, if it was given one
 */

/**
 * @typedef {object} Listing
 * @property {string} code
 * @property {string} name
 * @property {string} version
 * @property {string} host
 * @property {string} level
 * @property {string} mode
 * @property {number} players
 * @property {number} max_players
 * @property {boolean} password
 */

/**
 * The part of the class in Go's wasm_exec.js that is used here.
 * @typedef {object} Go
 * @property {WebAssembly.Imports} importObject
 * @property {(instance: WebAssembly.Instance) => Promise<void>} run
 * @property {(code: number) => void} exit
 * @property {() => void} _resume
 * @property {Map<number, number>} _scheduledTimeouts
 */

/**
 * Starts the game, once the program that serves this page has built it. If the game's program ends,
 * the window gets the event "peerfray-exit", whose detail is the exit code.
 * @param {(text: string, share?: number) => void} report says what is awaited, and how much has loaded
 * @param {() => void} [prepare] runs once Go's own script has loaded, just before the game
 * @returns {Promise<Build>}
 */
export async function loadGame(report, prepare = () => {}) {
  /** @type {Build} */
  let build;
  while (!(build = await (await fetch("build.json")).json()).done) {
    report("Preparing the game. The first time, this can take a minute…");
    await new Promise((resolve) => setTimeout(resolve, BUILD_POLL_MS));
  }
  if (build.error) throw new Error(build.error);
  report("Loading…", 0);
  const loader = new URL(`wasm_exec.js?${build.id}`, location.href).href;
  const [program] = await Promise.all([download(build), import(loader), introducePage(build)]);

  let loaded = 0;
  const counted = program.pipeThrough(new TransformStream({
    transform(chunk, next) {
      report("Loading…", (loaded += chunk.length) / build.size);
      next.enqueue(chunk);
    },
  }));
  /** @type {Go} */
  const go = new (Reflect.get(globalThis, "Go"))();
  go.exit = (code) => stop(go, code);
  // The type is set here because not every web server knows it.
  const wasm = new Response(counted, { headers: { "Content-Type": "application/wasm" } });
  prepare();
  void go.run((await WebAssembly.instantiateStreaming(wasm, go.importObject)).instance);
  return build;
}

/**
 * Timers and connections outlive a program that has exited, and Go throws at each of their events.
 * @param {Go} go
 * @param {number} code
 * @returns {void}
 */
function stop(go, code) {
  go._scheduledTimeouts.forEach((timer) => clearTimeout(timer));
  go._scheduledTimeouts.clear();
  go._resume = () => {};
  if (code !== 0) console.warn("exit code:", code);
  dispatchEvent(new CustomEvent("peerfray-exit", { detail: code }));
}

/**
 * Sets the global through which the Go packages page and online know their page.
 * @param {Build} build
 * @returns {Promise<void>}
 */
async function introducePage(build) {
  // A door leads only to its own match, and most static hosts are no tracker at all.
  const named = new URLSearchParams(location.search).get("tracker") || build.tracker;
  const served = !named && build.exported && (await listMatches(trackerOf(build)).then(() => true, () => false));
  Reflect.set(globalThis, "peerfrayPage", {
    tracker: named || served ? trackerOf(build) : "",
    address: build.exported ? ownAddress() : "",
    link: location.href,
    invite: build.exported && !served ? await findInvite(build) : location.href,
    identity: () => keptSeat().identity,
    keepIdentity: (/** @type {string} */ identity) => keepSeat({ identity, inUse: true }),
    openScreen: async (/** @type {import("./peerfray-screen.js").Game} */ game) => {
      const [screen, invite] = await Promise.all([import("./peerfray-screen.js"), findInvite(build).catch(() => "")]);
      return screen.openScreen(game, invite);
    },
  });
}

/**
 * Returns the page's address without the match. A file's name stays, since some hosts, such as
 * itch.io, serve nothing at a folder.
 * @returns {string}
 */
function ownAddress() {
  return new URL(isFile(location.pathname) ? location.pathname : ".", location.href).href;
}

/**
 * @param {string} path
 * @returns {boolean}
 */
function isFile(path) {
  return /\.html?$/i.test(path);
}

/**
 * Returns where this page finds and founds matches.
 * @param {Build} build
 * @returns {string}
 */
export function trackerOf(build) {
  return new URLSearchParams(location.search).get("tracker") || build.tracker || new URL(".", location.href).href.replace(/\/$/, "");
}

/**
 * @param {string} tracker
 * @param {string} [game]
 * @returns {Promise<Listing[]>}
 */
export async function listMatches(tracker, game = "") {
  const response = await fetch(`${tracker}/v1/matches?${new URLSearchParams({ game })}`).catch(() => null);
  if (!response?.ok) throw new Error(`cannot reach the tracker at ${tracker}`);
  /** @type {Listing[]} */
  const listings = await response.json();
  return listings.filter((match) => match.players > 0); // the rest are quick matches that may never start
}

/**
 * Returns the link to the match that the page was opened for, or "" if it names none. A page at a
 * door's root is for the one match behind it.
 * @param {Build} build
 * @returns {Promise<string>}
 */
export async function findInvite(build) {
  const link = new URL(location.href);
  const code = link.searchParams.get("code");
  if (!link.hash.startsWith("#meet=")) link.hash = ""; // otherwise it names the match's relays
  link.pathname = link.pathname.replace(/[.,)]+$/, "");
  if (isFile(link.pathname)) link.pathname = new URL(".", link).pathname;
  if (code && link.hash && build.exported && !link.searchParams.has("tracker")) return encodeURIComponent(code) + link.hash;
  if (code) return `${trackerOf(build)}/${encodeURIComponent(code)}${link.hash}`;
  if (!link.pathname.endsWith("/")) return link.href;
  if (build.exported) return "";
  const [match] = await listMatches(link.origin);
  if (!match) throw new Error("there is no match to list here; ask for an invite link");
  link.pathname += match.code;
  return link.href;
}
