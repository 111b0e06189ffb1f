// Keeps this tab the same player across reloads, and every other tab a different one.

const KEY = "peerfray.seat";

/** @typedef {{identity: string, name: string, password: string, inUse: boolean}} Seat */

/** @type {Seat} */
const seat = { identity: "", name: "", password: "", inUse: false, ...recall() };

/** @returns {Partial<Seat>} */
function recall() {
  const carried = new URLSearchParams(location.hash.slice(1)).get("identity");
  if (carried) {
    history.replaceState(null, "", location.pathname + location.search); // so that it is not passed on
    return { identity: carried };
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
  } catch {
    // Storage is switched off, so a reload makes a new player.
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
  link.hash = new URLSearchParams({ identity: seat.identity }).toString();
  return link.href;
}

addEventListener("pagehide", () => keepSeat({ inUse: false }));
