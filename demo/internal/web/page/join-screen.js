// The screen before a match: the player's name, and a match to join or start.

import { element, setText, show, stored, textElement } from "./dom.js";
import { listMatches, trackerOf } from "./peerfray.js";
import { keepSeat, keptSeat, namesMatch, reclaimSeat } from "./peerfray-seat.js";

const GAME = "peerfray-arena";
const LIST_EVERY_MS = 3000;

const query = new URLSearchParams(location.search);
const form = element("entry", HTMLFormElement);
const name = element("name", HTMLInputElement);
const password = element("password", HTMLInputElement);
const code = element("code", HTMLInputElement);

let tracker = "";
/** A page on static hosting lists its tracker's matches, and can start one there. */
let exported = false;
/** The match that the page was opened for, or last chosen. It is empty while one is being started. */
let invite = "";
let connecting = false;
let onEnter = () => {};
/** The matches as last shown. */
let listed = "";

name.value = query.get("name") ?? (keptSeat().name || stored("name"));

/**
 * @param {string} text
 * @param {number} [share] of a download that has arrived
 * @returns {void}
 */
export function report(text, share) {
  Object.assign(element("status", HTMLElement), { textContent: text, className: "" });
  Object.assign(element("progress", HTMLProgressElement), { hidden: share === undefined, value: share ?? 0 });
}

/**
 * @param {unknown} error
 * @returns {void}
 */
export function reportFailure(error) {
  report(error instanceof Error ? error.message : String(error));
  element("status", HTMLElement).className = "failed";
}

/**
 * Lets the player in: at once after a reload, and otherwise when asked.
 * @param {import("./peerfray.js").Build} build
 * @param {string} link to the match that the page was opened for, or ""
 * @param {() => void} entering is called at each attempt
 * @returns {void}
 */
export function openJoinScreen(build, link, entering) {
  [tracker, exported, invite, onEnter] = [trackerOf(build), build.exported, link, entering];
  const returning = namesMatch(invite, keptSeat().match) && keptSeat().name !== "";
  report("");
  element("join", HTMLButtonElement).disabled = false;
  setInterval(refreshList, LIST_EVERY_MS);
  if (returning) name.value = keptSeat().name;
  if (invite === "") offerOthers();
  else if (returning || query.has("name")) enter(invite);
}

/** @returns {void} */
function offerOthers() {
  show("join", invite !== "");
  show("secret", true);
  show("other", true);
  show("browse", exported);
  void refreshList();
}

/** @returns {Promise<void>} */
async function refreshList() {
  if (form.hidden || element("browse", HTMLElement).hidden) return;
  const matches = await listMatches(tracker, GAME).catch(() => null);
  setText("listing", !matches ? `Cannot reach the tracker at ${tracker}.` : matches.length === 0 ? "None yet. Start one." : "");
  if (listed === (listed = JSON.stringify(matches))) return;
  const focused = document.activeElement?.getAttribute("value");
  const rows = (matches ?? []).map(listRow);
  element("matches", HTMLElement).replaceChildren(...rows);
  rows.find((row) => row.value === focused)?.focus();
}

/**
 * @param {import("./peerfray.js").Listing} match
 * @returns {HTMLButtonElement}
 */
function listRow(match) {
  const button = Object.assign(document.createElement("button"), { value: match.code, disabled: match.players >= match.max_players });
  const details = [match.mode, match.level, `${match.players}/${match.max_players}`, match.password && "password"];
  button.append(textElement("b", match.name), textElement("span", details.filter(Boolean).join(" · ")));
  return button;
}

/**
 * Takes the place of any attempt at another match.
 * @param {string} link or "" to start a match
 * @returns {void}
 */
function enter(link) {
  if (connecting && link === invite) return;
  [invite, connecting] = [link, true];
  report("Connecting…");
  const keptPassword = namesMatch(invite, keptSeat().match) ? keptSeat().password : "";
  reclaimSeat(invite);
  const player = { name: name.value, password: password.value || keptPassword, watching: keptSeat().watching };
  const identity = peerfray.enter({
    ...player, invite, tracker, identity: keptSeat().identity, autopilot: query.get("autopilot") === "1",
    mode: element("mode", HTMLSelectElement).value, lobby: element("lobby", HTMLInputElement).checked,
    language: query.get("lang") ?? navigator.language.slice(0, 2),
    ignored: stored("ignored"), saveIgnored: (list) => void stored("ignored", list), saveTrace,
  });
  stored("name", name.value);
  keepSeat({ ...player, identity, inUse: true });
  onEnter();
}

/**
 * @param {string} trace
 * @returns {string}
 */
function saveTrace(trace) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob([trace])), download: "peerfray-netdump.txt" });
  link.click();
  URL.revokeObjectURL(link.href);
  return `the download ${link.download}`;
}

/**
 * Keeps what a reload needs in order to come back as the same player.
 * @param {MatchView} match
 * @returns {void}
 */
export function keepPlayer(match) {
  const self = match.players.find((player) => player.self);
  if (!self) return;
  if (connecting) {
    connecting = false;
    password.value = code.value = ""; // so that neither is used for the next match
    keepSeat({ match: match.code });
    if (!namesMatch(invite, match.code)) invite = match.invite;
    if (exported) setAddress(match.invite);
  }
  if (self.name !== keptSeat().name) keepSeat({ name: (name.value = stored("name", self.name) || self.name) });
  if (match.watching !== keptSeat().watching) keepSeat({ watching: match.watching });
}

/**
 * Puts the match in the address, if its invite leads to this page.
 * @param {string} link
 * @returns {void}
 */
function setAddress(link) {
  if (!link.startsWith(`${location.origin}/`)) return;
  const [address, { searchParams, hash }] = [new URL(location.href), new URL(link)];
  searchParams.forEach((value, key) => address.searchParams.set(key, value));
  address.hash = hash;
  history.replaceState(null, "", address);
}

/**
 * Says why the player is back at this screen, and offers every way on from it.
 * @param {NonNullable<Scene["end"]>} end
 * @returns {void}
 */
export function comeBack(end) {
  const locked = end.code === "wrong_password";
  connecting = false;
  if (end.code === "left") report(end.message);
  else reportFailure(locked && keptSeat().password === "" ? "This match needs a password" : end.message);
  if (end.code === "left" && !document.hidden) keepSeat({ name: "" }); // so that a reload does not rejoin
  offerOthers();
  const field = locked ? password : code.value ? code : name;
  field.focus();
  element("status", HTMLElement).scrollIntoView({ block: "nearest" });
  if (locked) field.select();
}

/**
 * @param {string} typed a code, or a link with or without its scheme
 * @returns {string}
 */
function linkTo(typed) {
  return /[/:#]/.test(typed) ? typed : `${tracker}/${encodeURIComponent(typed)}`;
}

// Enter in a field presses the first button, "join", even while that is hidden.
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const pressed = /** @type {HTMLButtonElement} */ (event.submitter);
  const typed = code.value.trim();
  if (pressed.id === "create") enter("");
  else if (pressed.value) enter(linkTo(pressed.value));
  else if (typed && document.activeElement !== element("join", HTMLElement)) enter(linkTo(typed));
  else if (invite && pressed.id === "join") enter(invite);
  else report("Choose a match, or type its code or link.");
});
