/**
 * Runs whole matches in Node, in memory and in virtual time, with the code that real peers run. The
 * same seed gives the same match. Every call that lets time pass checks the engine's guarantees and
 * the game's rules, and throws at the first fault.
 * @module
 */

import { readFile } from "node:fs/promises";
import { strictReferee } from "./determinism.js";
import { call, type Remote, start } from "./engine.js";
import { expect, invalid, PeerfrayError, withDefaults } from "./errors.js";
import { Rulebook } from "./game.js";
import { Match } from "./match.js";
import { generator, specOf } from "./rules.js";
import { checkSettings, SETTINGS } from "./settings.js";
import type { Game, MatchEvent, PlayerId, Settings } from "./types.js";

/** One direction of a link. */
export interface Network {
  /** Milliseconds each way. */
  lag?: number;
  /** Up to so many milliseconds more. */
  jitter?: number;
  /** The share of packets lost, from 0 to 1. */
  loss?: number;
}

export interface SimulationOptions<G extends Game> extends Network, Settings {
  seed?: number;
  /** Is called each time that a peer starts or restarts, before it has joined: add listeners and the world's step here. */
  setup?: (match: Match<G>, bot: Bot) => void;
  /** Is called in each frame of each peer that is playing. */
  frame?: (match: Match<G>, bot: Bot) => void;
}

export interface Bot {
  readonly name: string;
  /** For the player's own choices, which then follow from the seed. */
  readonly random: () => number;
}

/** A simulated player's page. */
export interface Peer<G extends Game = Game> {
  readonly name: string;
  readonly id: PlayerId;
  /** A restart replaces it. */
  readonly match: Match<G>;
  /** Stops the peer without a word to anyone, as a crash does. */
  kill(): void;
  /** Kills the peer if it is running, and has it join again as the same player. */
  restart(): void;
  /** Blocks the whole page for so many milliseconds. */
  freeze(duration: number): void;
  /** Hides or shows the peer's tab. */
  hide(hidden?: boolean): void;
  /** Changes every path to and from the peer, until `heal`. */
  setNetwork(network: Network): void;
}

const NETWORK = { lag: 0, jitter: 0, loss: 0 };
/** How often `until` looks at its condition. */
const LOOK_EVERY_MS = 10;

let simulator: Promise<Remote> | undefined;

function load(): Promise<Remote> {
  simulator ??= readFile(new URL("./testing.wasm", import.meta.url))
    .then(WebAssembly.compile)
    .then(start);
  return simulator;
}

/** Returns a match with no peers yet. */
export async function simulate<G extends Game>(game: G, options: SimulationOptions<G> = {}): Promise<Simulation<G>> {
  const cast = new Cast(game, options);
  return new Simulation(cast, call(await load(), "simulate", ...cast.arguments));
}

/**
 * Plays a match of 2 to 16 peers through faults that the seed chooses: crashes, quits, restarts,
 * hidden tabs, partitions and bad links. Then the faults stop, and the match must settle. It resolves
 * to the state that all are left with, unless all have gone, and to counts of what happened.
 */
export async function storm<G extends Game>(
  game: G,
  options: SimulationOptions<G> = {},
): Promise<{ state: Match<G>["state"] | undefined; entries: number; elections: number; forks: number }> {
  const [cast, engine] = [new Cast(game, options), await load()];
  try {
    const report = cast.watch<{ entries: number; elections: number; forks: number }>(engine, "storm", ...cast.arguments);
    return { ...report, state: cast.runs.find(({ match }) => !match.ended)?.match.state };
  } finally {
    cast.release();
  }
}

export type { Simulation };

class Simulation<G extends Game = Game> {
  readonly #cast: Cast<G>;
  readonly #peers: Peer<G>[] = [];
  #remote: Remote | undefined;

  /** @internal */
  constructor(cast: Cast<G>, remote: Remote) {
    this.#cast = cast;
    this.#remote = remote;
  }

  /** Virtual time in milliseconds. */
  get now(): number {
    return this.#call("now");
  }

  /** The peers that are running. */
  get peers(): Peer<G>[] {
    return this.#peers.filter(({ match }) => !match.ended);
  }

  /** The working host. It throws if there is none. */
  get host(): Peer<G> {
    return this.#peers[this.#call<number>("host")] ?? invalid("the match has no host at the moment; call settle first");
  }

  /** Starts a peer. The first founds the match, and the others begin to join it. */
  add(name: string): Peer<G> {
    const [index, { runs }] = [this.#peers.length, this.#cast];
    this.#call("add", expect("a name", name, "string"));
    const { id } = runs.at(-1) as Run<G>;
    const peer: Peer<G> = {
      name,
      id,
      get match() {
        return (runs.findLast((run) => run.id === id) as Run<G>).match;
      },
      kill: () => this.#call("kill", index),
      restart: () => this.#call("restart", index),
      freeze: (duration) => this.#call("freeze", index, expect("a duration", duration, "number")),
      hide: (hidden = true) => this.#call("hide", index, expect("hidden", hidden, "boolean")),
      setNetwork: (network) => this.#call("network", index, checkNetwork(withDefaults("the network", network, NETWORK))),
    };
    this.#peers.push(peer);
    return peer;
  }

  /** Adds a peer for each name, and settles. It throws if one is turned away. */
  start<Names extends string[]>(...names: Names): { [I in keyof Names]: Peer<G> } {
    const peers = names.map((name) => this.add(name));
    this.settle();
    const refused = peers.find(({ match }) => match.ended);
    if (refused) throw (refused.match.poll().at(-1) as MatchEvent<G, "closed">).error;
    return peers as never;
  }

  /** Lets so many milliseconds pass. */
  run(duration: number): void {
    this.#call("run", expect("a duration", duration, "number"));
  }

  /** Lets time pass until a condition holds, and throws if `limit` milliseconds pass first. */
  until(condition: () => unknown, limit = 30_000): void {
    for (const end = this.now + expect("a limit", limit, "number"); !condition(); this.run(LOOK_EVERY_MS)) {
      if (this.now >= end) throw new PeerfrayError("failed", `${condition} did not hold within ${limit} ms`);
    }
  }

  /** Lets time pass until all running peers have one host, one roster and one state, and no request is open. */
  settle(): void {
    this.#call("settle");
    if (this.peers.every(({ match }) => match.players.length > 0)) return;
    this.run(LOOK_EVERY_MS); // a peer that has just joined hears of it in its next frame
    this.settle();
  }

  /** Cuts these peers off from the rest, until `heal`. */
  partition(...side: Peer<G>[]): void {
    const indexOf = (peer: Peer<G>) =>
      this.#peers.includes(peer) ? this.#peers.indexOf(peer) : invalid("that is no peer of this simulation");
    this.#call("partition", side.map(indexOf));
  }

  /** Mends every partition, and returns every path to the simulation's own network. */
  heal(): void {
    this.#call("heal");
  }

  /** Frees the simulation's memory, which matters only to a process that runs hundreds. */
  close(): void {
    this.#remote?.("release");
    this.#remote = undefined;
    this.#cast.release();
  }

  #call<T = void>(method: string, ...args: unknown[]): T {
    return this.#cast.watch(this.#remote ?? invalid("the simulation is closed"), method, ...args);
  }
}

function checkNetwork<T extends typeof NETWORK>(network: T): T {
  if (network.lag < 0 || network.jitter < 0) invalid("lag and jitter cannot be negative");
  return network.loss >= 0 && network.loss <= 1 ? network : invalid(`loss is a share from 0 to 1, not ${network.loss}`);
}

/** A peer from one start to its end. */
interface Run<G extends Game> {
  id: PlayerId;
  match: Match<G>;
  remote: Remote;
}

/** @internal The JavaScript side of every peer in one simulation. */
class Cast<G extends Game> {
  readonly runs: Run<G>[] = [];
  /** What the Go methods "simulate" and "storm" take. */
  readonly arguments: unknown[];
  /** The first thing that the game got wrong. */
  #fault: { error: unknown } | undefined;
  #depth = 0;
  #released = false;

  constructor(game: G, { setup, frame, ...given }: SimulationOptions<G>) {
    const rulebook = Rulebook.of(game);
    const options = checkNetwork(withDefaults("options", given, { ...SETTINGS, ...NETWORK, seed: 1 }));
    checkSettings(options);
    const report = (error: unknown) => {
      this.#fault ??= { error };
    };
    const guard = (work: () => void) => {
      try {
        work();
      } catch (error) {
        report(error);
      }
      return !this.#fault;
    };
    const started = (own: Remote, id: PlayerId, name: string, seed: number) => {
      const remote: Remote = (...args) => (this.#released ? invalid("the simulation is closed") : own(...args));
      const match = new Match<G>(rulebook, { remote, identity: "", report });
      const bot = { name, random: generator([seed, ~seed, Math.imul(seed, 0x9e3779b9), 1]) };
      this.runs.push({ id, match, remote });
      guard(() => setup?.(match, bot));
      return () =>
        guard(() => {
          match.update();
          frame?.(match, bot);
        });
    };
    this.arguments = [specOf(rulebook, strictReferee(report)), options, started];
  }

  /** Calls the simulator and then brings every match up to date. The game's own fault explains any other, so it comes first. */
  watch<T>(remote: Remote, method: string, ...args: unknown[]): T {
    if (this.#depth > 0 && ["run", "settle", "add"].includes(method))
      invalid(`${method} cannot be called while the simulation runs`);
    let result: T | undefined;
    this.#depth++;
    try {
      result = call<T>(remote, method, ...args);
      for (const { match, remote } of this.#depth === 1 ? this.runs : []) {
        match.update(false);
        if (!match.ended && !remote("running")) match.abandon();
      }
    } catch (error) {
      if (!this.#fault) throw error;
    } finally {
      this.#depth--;
    }
    if (this.#fault) throw this.#fault.error;
    return result as T;
  }

  release(): void {
    if (!this.#released) for (const { remote } of this.runs) remote("release");
    this.#released = true;
  }
}
