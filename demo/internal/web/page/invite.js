// The Invite button, and the way back in once this page can no longer be reloaded.

import { element, onPress, setText, show, showPopup } from "./dom.js";
import { linkWithSeat } from "./peerfray-seat.js";

const ORIGIN_EVERY_MS = 2000;

const field = element("link", HTMLInputElement);
let invite = "";
let originCheckedAt = -Infinity;
let originGone = false;
let dismissed = false;
/** Whether the page came from a player's program, which can leave, rather than from static hosting. */
let servedByPlayer = false;

/** @returns {void} */
export function watchOrigin() {
  servedByPlayer = true;
}

/**
 * With no member that serves a page, an invite is a bare code.
 * @returns {boolean}
 */
function isLink() {
  return /^https?:\/\//.test(invite);
}

/** @returns {void} */
function copy() {
  const what = isLink() ? "link" : "code";
  showPopup("sharing");
  field.value = invite;
  field.select();
  // The newer navigator.clipboard is missing over plain HTTP, which is how a LAN's pages come.
  setText("copied", document.execCommand("copy") ? `The ${what} is copied. Send it to your friends.` : `Copy this ${what}, and send it to your friends.`);
  field.blur();
}

onPress("invite", () => {
  if (!isLink() || !navigator.share || !matchMedia("(pointer: coarse)").matches) copy();
  else navigator.share({ url: invite }).catch((error) => error.name === "AbortError" || copy());
});
field.addEventListener("click", () => field.select());
onPress("shared", () => showPopup(""));
onPress("dismiss", () => (dismissed = true));

/**
 * @param {MatchView} match
 * @param {number} now
 * @returns {void}
 */
export function showInvite(match, now) {
  invite = match.invite;
  if (servedByPlayer && now - originCheckedAt >= ORIGIN_EVERY_MS) {
    originCheckedAt = now;
    fetch("healthz", { signal: AbortSignal.timeout(ORIGIN_EVERY_MS) }).then(() => (originGone = false), () => (originGone = true));
  }
  const canMove = originGone && isLink() && !invite.startsWith(`${location.origin}/`);
  show("moved", canMove && !dismissed);
  if (canMove) element("survivor", HTMLAnchorElement).href = linkWithSeat(invite);
}
