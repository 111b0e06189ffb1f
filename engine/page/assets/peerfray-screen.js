// The screen that page.Enter shows. It lies in a shadow tree above the page, so it neither styles the
// game's own elements nor is styled by them.

import { listMatches } from "./peerfray.js";
import { keepSeat, keptSeat, namesMatch, reclaimSeat } from "./peerfray-seat.js";

const LIST_EVERY_MS = 3000;

/**
 * What the Go program says of its game.
 * @typedef {object} Game
 * @property {string} name
 * @property {string} version
 * @property {string} player the name to suggest
 * @property {string} tracker or ""
 * @property {boolean} canHost
 */

/**
 * @typedef {object} Choice
 * @property {"join" | "host" | "quick"} kind
 * @property {string} invite
 * @property {string} name
 * @property {string} password
 * @property {() => void} [cancel] is set by the Go program while it tries
 */

const MARKUP = `
  <link rel="stylesheet" href="peerfray-screen.css">
  <div id="cover" role="dialog" aria-labelledby="title"><div class="card">
    <h1 id="title"></h1>
    <fieldset id="choices">
      <label>Your name <input id="name" autocomplete="nickname"></label>
      <label id="secret">Password, if the match has one <input id="password" type="password" autocomplete="off"></label>
      <button id="accept" class="primary">Join the match</button>
      <div class="row"><button id="quick">Quick match</button><button id="host">Host a match</button></div>
      <div class="row">
        <input id="code" aria-label="Code or invite link" placeholder="Code or invite link" autocomplete="off" autocapitalize="off" spellcheck="false">
        <button id="join">Join</button>
      </div>
      <div id="matches"></div>
      <p id="listing"></p>
    </fieldset>
    <div class="row"><p id="status" role="status"></p><button id="cancel" hidden>Cancel</button></div>
  </div></div>
  <div id="corner" hidden>
    <button id="invite" aria-expanded="false">Invite</button>
    <div id="sharing" class="card" hidden>
      <p id="copied" role="status"></p>
      <input id="link" aria-label="Invite link" readonly>
      <p id="by-code">They can also type the code <b id="match"></b>.</p>
    </div>
  </div>`;

/** @type {Screen | undefined} */
let current;

/**
 * Shows the screen, in place of any earlier one.
 * @param {Game} game
 * @param {string} invite of the match that the page was opened for, or ""
 * @returns {Promise<Screen>}
 */
export async function openScreen(game, invite) {
  const first = !current;
  current?.close();
  const screen = (current = new Screen(game, first ? invite : ""));
  await screen.show();
  return screen;
}

class Screen {
  #holder = Object.assign(document.createElement("div"), { id: "peerfray-screen", hidden: true });
  #root = this.#holder.attachShadow({ mode: "open" });
  #game;
  #invite;
  /** Whether to join without asking, as after a reload. */
  #known;
  /** @type {(choice: Choice) => void} */
  #chosen = () => {};
  /** @type {Choice | undefined} */
  #trying;
  #listTimer = 0;
  /** The matches as last shown, so that a refresh takes the focus from none. */
  #listed = "";

  /**
   * @param {Game} game
   * @param {string} invite
   */
  constructor(game, invite) {
    this.#game = game;
    this.#invite = invite;
    this.#root.innerHTML = MARKUP;
    const known = new URLSearchParams(location.search).get("name") ?? keptSeat().name;
    this.#known = Boolean(invite && known);
    this.#part("title").textContent = game.name;
    this.#field("name").value = known || game.player;
    this.#field("password").value = namesMatch(invite, keptSeat().match) ? keptSeat().password : "";
    this.#part("accept").hidden = !invite;
    this.#part("secret").hidden = Boolean(invite);
    this.#part("host").hidden = !game.canHost;
    this.#part("quick").hidden = !game.tracker;
    this.#part(game.tracker ? "quick" : "host").classList.toggle("primary", !invite);
    this.#listen();
  }

  /** @returns {Promise<void>} */
  async show() {
    const styles = /** @type {HTMLLinkElement} */ (this.#root.querySelector("link"));
    await new Promise((resolve) => {
      styles.onload = styles.onerror = resolve;
      document.body.append(this.#holder);
    });
    this.#holder.hidden = false;
    this.#field("name").focus();
    if (!this.#game.tracker) return;
    void this.#refreshList();
    this.#listTimer = setInterval(() => this.#refreshList(), LIST_EVERY_MS);
  }

  /** @returns {Promise<Choice>} */
  choose() {
    return new Promise((resolve) => {
      this.#chosen = resolve;
      if (this.#known) this.#try("join", this.#invite);
      this.#known = false;
    });
  }

  /**
   * @param {string} code of the refusal, "cancelled" or ""
   * @param {string} message
   * @returns {void}
   */
  fail(code, message) {
    const locked = code === "wrong_password";
    this.#setBusy(false);
    if (locked) {
      this.#invite = this.#trying?.invite ?? "";
      this.#part("secret").hidden = this.#part("accept").hidden = false;
    }
    this.#report(code === "cancelled" ? "" : locked && !this.#trying?.password ? "This match needs a password." : message, true);
    this.#field(locked ? "password" : "name").select();
    this.#field(locked ? "password" : "name").focus();
  }

  /**
   * Leaves the page to the game, but for the Invite button.
   * @param {string} code
   * @param {(answer: (invite: string) => void) => void} askInvite
   * @returns {void}
   */
  enter(code, askInvite) {
    clearInterval(this.#listTimer);
    keepSeat({ name: this.#trying?.name, password: this.#trying?.password, match: code });
    askInvite(rememberMatch);
    this.#part("cover").remove();
    this.#part("corner").hidden = false;
    this.#part("match").textContent = code;
    this.#part("by-code").hidden = !this.#game.tracker;
    this.#part("invite").onclick = () => (this.#part("sharing").hidden ? askInvite((invite) => this.#share(invite)) : this.#stopSharing());
    this.#part("corner").onkeydown = (event) => event.key === "Escape" && this.#stopSharing();
    addEventListener("pointerdown", (event) => event.target !== this.#holder && this.#showSharing(false), true);
    addEventListener("peerfray-exit", () => this.close());
    focusGame();
  }

  /** @returns {void} */
  close() {
    clearInterval(this.#listTimer);
    this.#holder.remove();
  }

  /** @returns {void} */
  #listen() {
    this.#part("accept").onclick = () => this.#try("join", this.#invite);
    this.#part("quick").onclick = () => this.#try("quick");
    this.#part("host").onclick = () => this.#try("host");
    this.#part("cancel").onclick = () => this.#trying?.cancel?.();
    this.#part("join").onclick = () => {
      const typed = this.#field("code").value.trim();
      if (typed) this.#try("join", typed);
      else this.#report("Type a code, or paste an invite link.", true);
    };
    // There is no form, since a sandboxed frame may not submit one.
    this.#part("choices").onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing || !(event.target instanceof HTMLInputElement)) return;
      const usual = /** @type {HTMLElement | null} */ (this.#root.querySelector(".primary:not([hidden])"));
      event.preventDefault();
      (event.target.id === "code" || !usual ? this.#part("join") : usual).click();
    };
    // A game that listens on the window would steer by what is typed here, or swallow it.
    for (const type of ["keydown", "keypress", "pointerdown", "mousedown", "touchstart", "wheel"]) {
      this.#holder.addEventListener(type, (event) => event.stopPropagation(), { passive: true });
    }
  }

  /**
   * @param {Choice["kind"]} kind
   * @param {string} [invite]
   * @returns {void}
   */
  #try(kind, invite = "") {
    this.#trying = { kind, invite, name: this.#field("name").value.trim() || "Player", password: this.#field("password").value };
    reclaimSeat(invite);
    this.#setBusy(true);
    this.#report({ join: "Joining…", host: "Starting a match…", quick: "Looking for a match…" }[kind]);
    this.#chosen(this.#trying);
  }

  /** @returns {Promise<void>} */
  async #refreshList() {
    const { tracker, name, version } = this.#game;
    const all = await listMatches(tracker, name).catch(() => null);
    const matches = all?.filter((match) => match.version === version) ?? [];
    const note = this.#root.getElementById("listing"); // it is gone if the player got a seat meanwhile
    if (!note) return;
    note.textContent = !all ? `Cannot reach the tracker at ${tracker}.` : matches.length === 0 ? "No match is open." : "";
    if (this.#listed === (this.#listed = JSON.stringify(matches))) return;
    const focused = this.#root.activeElement?.getAttribute("value");
    const rows = matches.map((match) => {
      const row = Object.assign(document.createElement("button"), { value: match.code, disabled: match.players >= match.max_players });
      const details = [match.mode, match.level, `${match.players}/${match.max_players}`, match.password && "password"];
      row.append(
        Object.assign(document.createElement("b"), { textContent: match.name }),
        Object.assign(document.createElement("span"), { textContent: details.filter(Boolean).join(" · ") }),
      );
      row.onclick = () => this.#try("join", match.code);
      return row;
    });
    this.#part("matches").replaceChildren(...rows);
    rows.find((row) => row.value === focused)?.focus();
  }

  /**
   * The newer navigator.clipboard is missing over plain HTTP, and refused in most frames.
   * @param {string} invite
   * @returns {void}
   */
  #share(invite) {
    this.#field("link").value = invite;
    this.#showSharing(true);
    this.#field("link").focus();
    this.#field("link").select();
    this.#part("copied").textContent = document.execCommand("copy") ? "The link is copied. Send it to your friends." : "Copy this link, and send it to your friends.";
  }

  /** @returns {void} */
  #stopSharing() {
    this.#showSharing(false);
    this.#part("invite").blur();
    focusGame();
  }

  /**
   * @param {boolean} shown
   * @returns {void}
   */
  #showSharing(shown) {
    this.#part("sharing").hidden = !shown;
    this.#part("invite").ariaExpanded = String(shown);
  }

  /**
   * @param {boolean} busy
   * @returns {void}
   */
  #setBusy(busy) {
    this.#field("choices").disabled = busy;
    this.#part("cancel").hidden = !busy;
  }

  /**
   * @param {string} text
   * @param {boolean} [failed]
   * @returns {void}
   */
  #report(text, failed = false) {
    Object.assign(this.#part("status"), { textContent: text, className: failed ? "failed" : "" });
  }

  /**
   * @param {string} id
   * @returns {HTMLElement}
   */
  #part(id) {
    return /** @type {HTMLElement} */ (this.#root.getElementById(id));
  }

  /**
   * @param {string} id
   * @returns {HTMLInputElement}
   */
  #field(id) {
    return /** @type {HTMLInputElement} */ (this.#part(id));
  }
}

/**
 * Puts the match in the address, so that a reload comes back to it.
 * @param {string} invite
 * @returns {void}
 */
function rememberMatch(invite) {
  if (!invite.startsWith(`${location.origin}${location.pathname}?`)) return;
  const [link, address] = [new URL(invite), new URL(location.href)];
  link.searchParams.forEach((value, name) => address.searchParams.set(name, value));
  address.hash = link.hash || address.hash;
  history.replaceState(null, "", address);
}

/**
 * Gives the keyboard to a canvas that takes it, as Ebitengine's does, or to the page's own field.
 * @returns {void}
 */
function focusGame() {
  /** @type {HTMLElement | null} */ (document.querySelector("canvas[tabindex]") ?? document.querySelector("[autofocus]"))?.focus();
}
