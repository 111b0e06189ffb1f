// The screen before a match: the player's name, and a match to join or found.

import { element, show, stored, textElement } from "./dom.js";
import { listMatches } from "./peerfray.js";
import { keepSeat, keptSeat } from "./peerfray-seat.js";

const GAME = "peerfray-arena";
const LIST_EVERY_MS = 3000;

const query = new URLSearchParams(location.search);
const form = element("door", HTMLFormElement);
const name = element("name", HTMLInputElement);
const password = element("password", HTMLInputElement);

let tracker = "";
/** The match that the page was opened for, or last chosen. */
let invite = "";
let onEnter = () => {};

name.value = query.get("name") ?? (keptSeat().name || stored("name"));
password.value = keptSeat().password;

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
 * @param {boolean} busy
 * @returns {void}
 */
function setBusy(busy) {
  for (const button of form.querySelectorAll("button")) button.disabled = busy;
}

/**
 * Lets the player in. With no invite it lists the tracker's matches, and offers to found one.
 * @param {{invite: string, tracker: string}} place
 * @param {() => void} entering is called at each attempt
 * @returns {void}
 */
export function openDoor(place, entering) {
  ({ invite, tracker } = place);
  onEnter = entering;
  report("");
  setBusy(false);
  show("join", invite !== "");
  show("browse", invite === "");
  if (invite === "") {
    show("secret", true);
    void refreshList();
    setInterval(refreshList, LIST_EVERY_MS);
  } else if (query.has("name") || keptSeat().name) {
    enter();
  }
}

/** @returns {Promise<void>} */
async function refreshList() {
  if (form.hidden) return;
  try {
    const matches = await listMatches(tracker, GAME);
    element("matches", HTMLElement).replaceChildren(...matches.map(listRow));
    show("none", matches.length === 0);
  } catch (error) {
    reportFailure(error);
  }
}

/**
 * @param {import("./peerfray.js").Listing} match
 * @returns {HTMLElement}
 */
function listRow(match) {
  const button = Object.assign(document.createElement("button"), { value: match.code, disabled: match.players >= match.max_players });
  const details = [match.mode, match.level, `${match.players}/${match.max_players}`, match.password && "password"];
  button.append(textElement("b", match.name), textElement("span", details.filter(Boolean).join(" · ")));
  return button;
}

/** @returns {void} */
function enter() {
  report("Connecting…");
  setBusy(true);
  const player = { name: name.value, password: password.value };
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
 * Says why the player is back at the door.
 * @param {NonNullable<Scene["end"]>} end
 * @returns {void}
 */
export function comeBack({ code, message }) {
  setBusy(false);
  if (code !== "left") reportFailure(code === "wrong_password" && password.value === "" ? "This match needs a password" : message);
  else report(message);
  if (code === "left" && !document.hidden) keepSeat({ name: "" }); // so that a reload does not rejoin
  if (code !== "wrong_password") return;
  show("secret", true);
  password.focus();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const pressed = event.submitter instanceof HTMLButtonElement ? event.submitter : undefined;
  // Enter presses the first button, though it is hidden. With no code it tries the last match again.
  const byCode = !pressed || pressed.id === "by-code" || pressed.id === "join";
  const code = byCode ? element("code", HTMLInputElement).value.trim() || invite : pressed.value;
  if (element("join", HTMLElement).hidden) {
    if (!code && pressed?.id !== "create") return report("Choose a match, type a code, or start a match.");
    invite = !code || /:\/\/|#meet=/.test(code) ? code : `${tracker}/${encodeURIComponent(code)}`;
  }
  enter();
});
