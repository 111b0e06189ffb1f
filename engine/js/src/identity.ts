// Keeps a tab the same player across reloads. The key is in storage only while no match uses it, so
// a duplicated tab, or a second match in this one, is another player.

const KEY = "peerfray.identity";

/** Returns the tab's identity, or "" if it has none to spare. */
export function takeIdentity(): string {
  try {
    const identity = sessionStorage.getItem(KEY) ?? "";
    sessionStorage.removeItem(KEY);
    return identity;
  } catch {
    return ""; // storage is switched off
  }
}

export function returnIdentity(identity: string): void {
  try {
    if (identity && !sessionStorage.getItem(KEY)) sessionStorage.setItem(KEY, identity);
  } catch {
    // Storage is switched off, so a reload makes a new player.
  }
}
