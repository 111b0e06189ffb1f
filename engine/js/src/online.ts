import { call, checkOutsideRules, type Remote, start, unwrap } from "./engine.js";
import { expect, invalid, PeerfrayError, withDefaults } from "./errors.js";
import { Rulebook } from "./game.js";
import { returnIdentity, takeIdentity } from "./identity.js";
import { inviteIn } from "./link.js";
import { Match } from "./match.js";
import { type Referee, specOf } from "./rules.js";
import { checkSettings, SETTINGS } from "./settings.js";
import type { Game, Settings } from "./types.js";

export interface JoinOptions {
  /** The player's name. The roster numbers one that is taken. */
  name?: string;
  /** A `match.identity` from before. By default a tab stays the same player across reloads. */
  identity?: string | undefined;
  /** Sets the match's password, or proves it. It never leaves this page. */
  password?: string;
  /** Meets on a built-in list of public Nostr relays, and uses public STUN servers. Strangers run them. */
  internet?: boolean;
  /** Meets on these Nostr relays, as `wss://host`. A joiner uses those in the invite. */
  relays?: readonly string[];
  /** Meets at this peerfray tracker, as `https://host`. Lists and quick matches need one. */
  tracker?: string | undefined;
  /** Such as `stun:host:3478` and `turn:user:password@host:3478`. */
  iceServers?: readonly string[];
  /** Hides this player's address from the others, by sending everything through TURN. */
  relayOnly?: boolean;
  /** Abandons the attempt. It has no effect once the player is in the match. */
  signal?: AbortSignal;
}

export interface HostOptions extends JoinOptions, Settings {
  /** Is shown in lists. The default is the founder's name. */
  matchName?: string;
  /** Keeps the match out of lists. */
  unlisted?: boolean;
}

/** What a tracker says of a match. */
export interface Listing {
  code: string;
  name: string;
  /** The host's name. */
  host: string;
  level: string;
  mode: string;
  players: number;
  maxPlayers: number;
  /** Joining needs one. */
  password: boolean;
}

const OPTIONS = {
  ...SETTINGS,
  name: "",
  identity: "",
  password: "",
  internet: false,
  relays: [],
  tracker: "",
  iceServers: [],
  relayOnly: false,
  signal: undefined as AbortSignal | undefined,
  matchName: "",
  unlisted: false,
};

/** A match updates itself this often, unless the game has polled within the second time. */
const UPDATE_EVERY_MS = 16;
const POLL_PATIENCE_MS = 50;
/** A message may hold a player's input, so there is no end to different ones. */
const MAX_LOGGED_BUGS = 64;

/** Founds a match, and resolves once others can join. It needs `internet`, `relays` or a `tracker`. */
export function host<G extends Game>(game: G, options: HostOptions): Promise<Match<G>> {
  return enter("host", game, "", options);
}

/** Joins a match by its `link`, its `invite`, or its `code` on the tracker. */
export async function join<G extends Game>(game: G, invite: string, options: JoinOptions = {}): Promise<Match<G>> {
  return enter("join", game, inviteIn(expect("the invite", invite, "string")) ?? invite, options);
}

/** Joins the match whose `link` opened this page, and otherwise founds one. */
export function hostOrJoin<G extends Game>(game: G, options: HostOptions): Promise<Match<G>> {
  const invite = inviteIn();
  return enter(invite ? "join" : "host", game, invite ?? "", options);
}

/** Joins the fullest match on a tracker that has room, or founds one. Players who ask together end up together. */
export function quickMatch<G extends Game>(game: G, options: HostOptions & { tracker: string }): Promise<Match<G>> {
  return enter("quick", game, "", options);
}

/** Returns the open matches of this game and version on a tracker. */
export async function listMatches(game: Game, options: { tracker: string; signal?: AbortSignal }): Promise<Listing[]> {
  const { tracker, signal } = withDefaults("options", options, OPTIONS);
  const { name, version } = Rulebook.of(game);
  if (!tracker) invalid("a list needs options.tracker");
  return slowly(signal, "list", tracker, name, version);
}

let engine: Promise<Remote> | undefined;

/**
 * Starts to download the engine, which otherwise waits for the first call that needs it. Give a URL if
 * the bundler does not find `peerfray/peerfray.wasm` by itself.
 */
export async function preload(wasm?: string | URL): Promise<void> {
  await load(wasm);
}

function load(url: string | URL = new URL("./peerfray.wasm", import.meta.url)): Promise<Remote> {
  engine ??= download(url).catch((cause) => {
    engine = undefined; // so that the player can try again
    throw new PeerfrayError("load_failed", `cannot load the engine from ${url}: ${cause.message}`, { cause });
  });
  return engine;
}

async function download(url: string | URL): Promise<Remote> {
  if (!globalThis.RTCPeerConnection) throw new Error("there is no WebRTC here; in Node, use peerfray/testing");
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  if (response.headers.get("Content-Type")?.startsWith("text/html")) {
    throw new Error('the server sent a page instead; before Vite 8, add "peerfray" to optimizeDeps.exclude');
  }
  // Not every web server knows the type, without which a browser will not compile as it downloads.
  const typed = new Response(response.body, { headers: { "Content-Type": "application/wasm" } });
  return start(await WebAssembly.compileStreaming(typed));
}

/** Calls a method of the engine that waits on the network. One that was aborted too late still resolves. */
async function slowly<T>(signal: AbortSignal | undefined, method: string, ...args: unknown[]): Promise<T> {
  signal?.throwIfAborted();
  let abort = () => {};
  const onAbort = () => abort();
  signal?.addEventListener("abort", onAbort);
  try {
    const remote = await new Promise<Remote>((resolve, reject) => {
      abort = reject;
      load().then(resolve, reject);
    });
    signal?.throwIfAborted();
    let control: Remote | undefined;
    let done = false;
    abort = () => done || control?.("cancel");
    const outcome = await new Promise((resolve) => {
      const finish = (result: unknown) => {
        done = true;
        resolve(result);
      };
      control = call(remote, method, finish, ...args);
    });
    return unwrap(outcome);
  } catch (error) {
    throw signal?.aborted ? signal.reason : error;
  } finally {
    signal?.removeEventListener("abort", onAbort);
  }
}

const logged = new Set<string>();

const referee: Referee = {
  deterministic: (_, run) => run(),
  report(bug) {
    if (logged.has(bug.message) || logged.size === MAX_LOGGED_BUGS) return;
    logged.add(bug.message);
    console.error(bug, bug.cause);
  },
};

/** Go keeps a match for as long as JavaScript can reach it, since a closed one can still be read and saved. */
const unreachable = new FinalizationRegistry<Remote>((remote) => remote("release"));

async function enter<G extends Game>(how: string, game: G, invite: string, given: HostOptions = {}): Promise<Match<G>> {
  checkOutsideRules();
  const rulebook = Rulebook.of(game);
  const options = withDefaults("options", given, OPTIONS);
  checkSettings(options);
  if (how === "quick" && !options.tracker) invalid("a quick match needs options.tracker");
  if (how === "host" && !options.tracker && !options.internet && options.relays.length === 0) {
    invalid("players need somewhere to meet: set options.internet, options.relays or options.tracker");
  }

  const spare = options.identity ? "" : takeIdentity();
  const settings = { ...options, invite, identity: options.identity || spare };
  const [remote, identity] = await slowly<[Remote, string]>(
    options.signal,
    "enter",
    how,
    specOf(rulebook, referee),
    settings,
  ).catch((error) => {
    returnIdentity(spare);
    throw error;
  });

  const match = drive<G>(rulebook, remote, identity);
  if (!options.identity) {
    const keep = () => returnIdentity(identity);
    addEventListener("pagehide", keep);
    match.on("closed", () => {
      removeEventListener("pagehide", keep);
      keep();
    });
  }
  return match;
}

function drive<G extends Game>(rulebook: Rulebook, remote: Remote, identity: string): Match<G> {
  let polledAt = -Infinity;
  const polled = () => {
    polledAt = performance.now();
  };
  const match = new Match<G>(rulebook, { remote, identity, polled, report: (error) => reportError(error) });
  const timer = setInterval(() => performance.now() - polledAt > POLL_PATIENCE_MS && match.update(), UPDATE_EVERY_MS);
  match.on("closed", () => clearInterval(timer));
  unreachable.register(match, remote);
  return match;
}
