import { element, show } from "./dom.js";
import { linkWithSeat } from "./peerfray-seat.js";

const ORIGIN_EVERY_MS = 2000;

let originAt = -Infinity;
let originGone = false;
/** The tracker of a page on static hosting, whose own address is then the one to share. */
let staticTracker = "";

/**
 * @param {string} tracker
 * @returns {void}
 */
export function shareOwnAddress(tracker) {
  staticTracker = tracker;
}

/**
 * Shows the invite and, once this page can no longer be reloaded, a way back in.
 * @param {MatchView} match
 * @param {number} now
 * @returns {void}
 */
export function showLinks({ invite, code }, now) {
  if (now - originAt >= ORIGIN_EVERY_MS && !staticTracker) {
    originAt = now;
    fetch("healthz", { signal: AbortSignal.timeout(ORIGIN_EVERY_MS) }).then(() => (originGone = false), () => (originGone = true));
  }
  const link = staticTracker && !invite.includes("#meet=") ? new URL(`?${new URLSearchParams({ code, tracker: staticTracker })}`, location.href).href : invite;
  const isLink = /^https?:\/\//.test(link); // with no member that serves a page, an invite is a bare code
  show("invite", isLink);
  show("moved", isLink && originGone);
  if (!isLink) return;
  element("invite", HTMLAnchorElement).href = link;
  element("survivor", HTMLAnchorElement).href = linkWithSeat(link);
}
