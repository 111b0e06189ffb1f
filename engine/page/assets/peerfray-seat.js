// Keeps this tab the same player across reloads, and every other open tab a different one.
//
// The tab's own storage ends with the tab. So the first tab in each match also leaves a spare key in
// the browser's, for whichever tab enters that match once the first has gone.

const KEY = "peerfray.seat";
const SPARE_PREFIX = "peerfray.spare.";
/** A tab may be killed with no event, so its hold on a spare key lapses unless it is renewed. */
const RENEW_EVERY_MS = 5000;
const HOLD_MS = 3 * RENEW_EVERY_MS;
const SPARE_LIFE_MS = 24 * 60 * 60 * 1000;

/** @typedef {{identity: string, name: string, password: string, match: string, watching: boolean, inUse: boolean}} Seat */
/** @typedef {{identity: string, heldUntil: number}} Spare */

/** @type {Seat} */
const seat = { identity: "", name: "", password: "", match: "", watching: false, inUse: false, ...recall() };

/** @returns {Partial<Seat>} */
function recall() {
  const carried = new URLSearchParams(location.hash.slice(1));
  const identity = carried.get("identity");
  if (identity) {
    const relays = location.hash.match(/^#meet=[^&]*/)?.[0] ?? "";
    history.replaceState(null, "", location.pathname + location.search + relays); // so that the key is not passed on
    return { identity, match: carried.get("match") ?? "", watching: carried.get("watching") === "true" };
  }
  try {
    /** @type {Partial<Seat>} */
    const stored = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
    // A duplicated tab starts with a copy of the storage. A tab that crashed is reloaded.
    const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
    return stored.inUse && navigation?.type !== "reload" ? {} : stored;
  } catch {
    return {};
  }
}

/**
 * @param {Partial<Seat>} changes
 * @returns {void}
 */
export function keepSeat(changes) {
  Object.assign(seat, changes);
  try {
    sessionStorage.setItem(KEY, JSON.stringify(seat));
    holdSpare();
  } catch {
    // Storage is switched off, so a reload makes a new player.
  }
}

/** @returns {void} */
function holdSpare() {
  const key = SPARE_PREFIX + seat.match;
  if (!seat.match || (readSpare(key) ?? seat).identity !== seat.identity) return;
  localStorage.setItem(key, JSON.stringify({ identity: seat.identity, heldUntil: Date.now() + (seat.inUse ? HOLD_MS : 0) }));
}

/**
 * @param {string} key
 * @returns {Spare | null}
 */
function readSpare(key) {
  return JSON.parse(localStorage.getItem(key) ?? "null");
}

/**
 * Reports whether an invite, or a code as it was typed, is for a match.
 * @param {string} invite
 * @param {string} code
 * @returns {boolean}
 */
export function namesMatch(invite, code) {
  return code !== "" && invite.toUpperCase().replaceAll("-", "").includes(code);
}

/**
 * Takes over the identity of a closed tab that played in the invite's match, if this tab has not.
 * @param {string} invite
 * @returns {void}
 */
export function reclaimSeat(invite) {
  if (namesMatch(invite, seat.match)) return;
  keepSeat({ match: "", watching: false });
  try {
    for (const key of Object.keys(localStorage).filter((name) => name.startsWith(SPARE_PREFIX))) {
      const { identity, heldUntil } = /** @type {Spare} */ (readSpare(key));
      const [match, unusedFor] = [key.slice(SPARE_PREFIX.length), Date.now() - heldUntil];
      if (unusedFor > SPARE_LIFE_MS) localStorage.removeItem(key);
      else if (unusedFor >= 0 && namesMatch(invite, match)) keepSeat({ identity, match, inUse: true });
    }
  } catch {
    // Storage is switched off, so no tab has left a key.
  }
}

/** @returns {Readonly<Seat>} */
export function keptSeat() {
  return seat;
}

/**
 * Returns an invite that makes whoever opens it this player. The key is in the fragment,
 * which a browser does not send.
 * @param {string} invite
 * @returns {string}
 */
export function linkWithSeat(invite) {
  const link = new URL(invite);
  link.searchParams.set("name", seat.name);
  link.hash += `${link.hash && "&"}${new URLSearchParams({ identity: seat.identity, match: seat.match, watching: String(seat.watching) })}`;
  return link.href;
}

setInterval(() => seat.match && seat.inUse && keepSeat({}), RENEW_EVERY_MS);
addEventListener("pagehide", () => keepSeat({ inUse: false }));
