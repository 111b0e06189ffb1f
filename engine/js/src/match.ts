import { type Entities, entitiesOf, type Line, type Message, type Stream, senderOf, streamOf } from "./channels.js";
import { call, checkOutsideRules, errorOf, type News, type Remote } from "./engine.js";
import { checkedPlayer, expect, invalid, PeerfrayError } from "./errors.js";
import { find, type Rulebook } from "./game.js";
import { linkTo } from "./link.js";
import { decode, encode, freeze } from "./shared.js";
import type {
  ActionName,
  EventType,
  Frame,
  Frozen,
  Game,
  Group,
  MatchEvent,
  MessageOf,
  PayloadOf,
  Player,
  PlayerId,
  Stats,
  TypesOf,
} from "./types.js";

/** A game that never polls must not fill memory, so only the newest events wait. */
const MAX_UNPOLLED = 4096;
const EVENT_TYPES: EventType[] = ["joined", "left", "renamed", "host", "action", "message", "missed", "reset", "closed"];

/** What changes only when the match is brought up to date. */
interface Facts {
  state: object;
  players: readonly Player[];
  self: PlayerId;
  host: PlayerId;
  code: string;
  name: string;
  paused: boolean;
  open: boolean;
}

/** @internal What differs between play and tests. */
export interface Driver {
  remote: Remote;
  identity: string;
  /** Is given what the game's callbacks throw. */
  report(error: unknown): void;
  polled?(): void;
}

/**
 * One player's view of a match. It keeps itself up to date between tasks, so nothing that it shows
 * changes while the game's code runs, unless that calls `poll`.
 */
export class Match<G extends Game = Game> {
  readonly streams: { readonly [K in keyof TypesOf<G>["streams"]]: Stream<TypesOf<G>["streams"][K]> };
  readonly messages: { readonly [K in keyof TypesOf<G>["messages"]]: Message<MessageOf<G, K>> };
  readonly entities: { readonly [K in keyof TypesOf<G>["entities"]]: Entities<TypesOf<G>["entities"][K]["value"]> };
  /** Resolves when the match is over for this player: with the reason, unless it left by choice. */
  readonly closed: Promise<PeerfrayError | undefined>;

  readonly #game: Rulebook;
  readonly #driver: Driver;
  readonly #requests = new Map<number, (error: PeerfrayError | undefined) => void>();
  readonly #listeners = new Set<(event: MatchEvent<G>) => void>();
  readonly #subscribers = new Set<() => void>();
  #facts: Facts;
  #predicted: object | undefined;
  #unpolled: MatchEvent<G>[] = [];
  #step: ((memory: string, number: number, time: number, length: number) => string) | undefined;
  #updating = false;
  #ended = false;

  /** @internal */
  constructor(game: Rulebook, driver: Driver) {
    this.#game = game;
    this.#driver = driver;
    this.#facts = this.#call("facts");
    freeze(this.#facts.players);
    this.closed = new Promise((resolve) => this.on("closed", ({ error }) => resolve(error)));

    const line: Line = { self: this.self, call: this.#call.bind(this), request: this.#request.bind(this) };
    const each = <T extends { name: string }>(list: T[], open: (item: T, index: number) => unknown) =>
      Object.fromEntries(list.map((item, index) => [item.name, open(item, index)])) as never;
    this.streams = each(game.streams, ({ layout }, index) => streamOf(line, index, layout));
    this.entities = each(game.entities, ({ layout }, index) => entitiesOf(line, index, layout));
    this.messages = each(game.messages, ({ name }, index): Message<unknown> => {
      const on: Message<unknown>["on"] = (listener, options) =>
        this.on("message", (event) => event.name === name && listener(event.value, event.from), options);
      return { send: senderOf(line, index, name), on };
    });
  }

  /** The confirmed state. It is frozen, and a part that has not changed stays the same object. */
  get state(): Frozen<TypesOf<G>["state"]> {
    return this.#known.state as never;
  }

  /** The state as it will be if this player's pending actions come next. It corrects itself. */
  get predicted(): Frozen<TypesOf<G>["state"]> {
    checkOutsideRules();
    this.#predicted ??= this.#ended ? this.#facts.state : this.#call<[object]>("predicted")[0];
    return this.#predicted as never;
  }

  /** Those who are present, in order of seat. It stays the same array until one of them changes. */
  get players(): readonly Player[] {
    return this.#known.players;
  }

  /** This player's id. */
  get self(): PlayerId {
    return this.#known.self;
  }

  /** The id of the player who orders the actions and runs the world. */
  get host(): PlayerId {
    return this.#known.host;
  }

  get name(): string {
    return this.#known.name;
  }

  /** The short code by which `join` finds the match on a tracker. */
  get code(): string {
    return this.#known.code;
  }

  /** All that `join` needs to find the match. */
  get invite(): string {
    return this.#call("invite");
  }

  /** This page's address with the invite in it, for `hostOrJoin` to follow. */
  get link(): string {
    return linkTo(this.invite);
  }

  /** This player's private key. Pass it as an option to be the same player in another match. */
  get identity(): string {
    return this.#driver.identity;
  }

  /** Match time in milliseconds, which all peers share. It stands still in a pause. */
  get time(): number {
    return this.#call("time");
  }

  get paused(): boolean {
    return this.#known.paused;
  }

  /** Whether newcomers may join. */
  get open(): boolean {
    return this.#known.open;
  }

  /** True once `closed` has resolved. */
  get ended(): boolean {
    return this.#ended;
  }

  /** Returns a player who is present. */
  player(id: PlayerId): Player | undefined {
    return this.players.find((player) => player.id === id);
  }

  /**
   * Asks for an action. The promise resolves once `state` shows it, whatever happens to the host
   * meanwhile, and rejects if it is refused. Like the others that a match returns, it may be ignored.
   */
  act<K extends ActionName<G>>(name: K, ...[payload]: PayloadOf<G, K>): Promise<void> {
    const outcome = this.#request("act", find(this.#game.actions, "action", name)[1], encode(payload, "payload"));
    this.#predicted = undefined;
    this.#notify();
    return outcome;
  }

  /** Returns why an action would be refused now, if it would. It sends nothing, and does not run `admit`. */
  check<K extends ActionName<G>>(name: K, ...[payload]: PayloadOf<G, K>): PeerfrayError | undefined {
    return this.#attempt("check", find(this.#game.actions, "action", name)[1], encode(payload, "payload")) as never;
  }

  /** Brings the match up to date now, and returns the events since the last call. Call it at the top of a game loop. */
  poll(): MatchEvent<G>[] {
    this.#driver.polled?.();
    this.update();
    return this.#unpolled.splice(0);
  }

  /** Calls a listener with each event of a type, and returns a function that stops that. */
  on<T extends EventType>(
    type: T,
    listener: (event: MatchEvent<G, T>) => void,
    { signal }: { signal?: AbortSignal } = {},
  ): () => void {
    if (!EVENT_TYPES.includes(type)) invalid(`a match has no event ${JSON.stringify(type)}; it has ${EVENT_TYPES.join(", ")}`);
    expect("a listener", listener, "function");
    const filtered = (event: MatchEvent<G>) => event.type === type && listener(event as never);
    const stop = () => {
      this.#listeners.delete(filtered);
      signal?.removeEventListener("abort", stop);
    };
    if (!signal?.aborted) this.#listeners.add(filtered);
    signal?.addEventListener("abort", stop);
    return stop;
  }

  /**
   * Calls a listener when the state, the prediction, the players or the room have changed, and returns a
   * function that stops that. In React: `useSyncExternalStore(match.subscribe, () => match.state)`.
   */
  readonly subscribe = (listener: () => void): (() => void) => {
    expect("a listener", listener, "function");
    const own = () => listener(); // the same function may be subscribed twice
    this.#subscribers.add(own);
    return () => void this.#subscribers.delete(own);
  };

  /**
   * Has `step` called at the world's rate whenever this player is the host. Call it once, on every peer.
   * The next host goes on from the entities' newest values, and from `memory` as it was at the last
   * spawn or despawn, or half a second ago. A step is not a rule: it may use the match and `Math.random`.
   */
  simulate(step: (frame: Frame, memory: TypesOf<G>["memory"]) => void): void {
    if (!this.#game.world) invalid("match.simulate needs a game that was defined with a world");
    expect("the step", step, "function");
    this.#step = (before, number, time, length) => {
      let after = before;
      this.#safely(() => {
        const memory = decode(before);
        step({ number, time, length }, memory);
        after = encode(memory, "memory");
      });
      return after;
    };
  }

  /** Puts a player out, for half a minute. This and the others that control the room are for admins. */
  kick(player: PlayerId): Promise<void> {
    return this.#request("kick", checkedPlayer(player));
  }

  /** Puts a player out until `unban`. */
  ban(player: PlayerId): Promise<void> {
    return this.#request("ban", checkedPlayer(player));
  }

  unban(player: PlayerId): Promise<void> {
    return this.#request("unban", checkedPlayer(player));
  }

  setAdmin(player: PlayerId, admin: boolean): Promise<void> {
    return this.#request("setAdmin", checkedPlayer(player), expect("admin", admin, "boolean"));
  }

  /** Moves a player to a group, which decides the actions that it may do. */
  setGroup(player: PlayerId, group: Group): Promise<void> {
    return this.#request("setGroup", checkedPlayer(player), expect("a group", group, "string"));
  }

  /** Opens or closes the match to newcomers. Those who have a seat can always come back. */
  setOpen(open: boolean): Promise<void> {
    return this.#request("setOpen", expect("open", open, "boolean"));
  }

  /** Asks the host to pass its role to a player. */
  handOver(player: PlayerId): Promise<void> {
    return this.#request("handOver", checkedPlayer(player));
  }

  /** Gives a player the host's role whenever it is present, visible and well connected, or with no argument nobody. */
  preferHost(player: PlayerId = ""): Promise<void> {
    return this.#request("preferHost", checkedPlayer(player));
  }

  /** Stops match time, the timer and the world, and has actions refused unless they are `whilePaused`. */
  pause(): Promise<void> {
    return this.#request("pause");
  }

  resume(): Promise<void> {
    return this.#request("resume");
  }

  /** Changes this player's own name, which needs no admin. */
  rename(name: string): Promise<void> {
    return this.#request("rename", expect("a name", name, "string"));
  }

  /** Sets what lists show of the match. Call it on every peer. */
  advertise({ level = "", mode = "" }: { level?: string; mode?: string }): void {
    this.#call("advertise", expect("a level", level, "string"), expect("a mode", mode, "string"));
  }

  /** Tells the others that this page is about to be busy for up to so many milliseconds, as with loading a level. */
  willBlock(atMost: number): void {
    this.#call("willBlock", expect("a time", atMost, "number"));
  }

  /** Measures the network now. */
  stats(): Stats {
    return this.#call("stats");
  }

  /** Returns the confirmed state, the entities and the time, from which `host` can start another match. */
  save(): Uint8Array<ArrayBuffer> {
    return this.#call("save");
  }

  /** Leaves, handing the host's role over if this player has it. That takes two seconds at most. */
  async leave(): Promise<void> {
    this.#call("leave");
    await this.closed;
  }

  /** @internal Takes the engine's news, tells the game, and perhaps runs the world. */
  update(runsWorld = true): void {
    if (this.#updating || this.#ended) return;
    const news = this.#call<News[] | undefined>("poll");
    this.#updating = true;
    if (news) this.#digest(news);
    if (runsWorld && this.#step && this.#facts.host === this.#facts.self) this.#safely(() => this.#call("simulate", this.#step));
    this.#updating = false;
  }

  /** @internal Ends the match of a simulated peer that was killed, which hears no more events. */
  abandon(): void {
    if (this.#ended) return;
    const error = { code: "unknown", message: "the peer was killed" };
    const lost = Array.from(this.#requests.keys(), (request): News => ({ type: "settled", request, error }));
    this.#listeners.clear();
    this.#subscribers.clear();
    this.#ended = true;
    this.#digest(lost);
  }

  get #known(): Facts {
    checkOutsideRules();
    return this.#facts;
  }

  #digest(news: News[]): void {
    const [before, facts] = [this.#facts, this.#call<Facts>("facts")];
    facts.players = JSON.stringify(facts.players) === JSON.stringify(before.players) ? before.players : freeze(facts.players);
    const ends = news.at(-1)?.type === "closed";
    const predicting = this.#requests.size > 0 || (this.#predicted ?? before.state) !== before.state;
    const changed = ends || predicting || Object.entries(facts).some(([key, fact]) => fact !== before[key as keyof Facts]);
    this.#facts = facts;
    this.#predicted = undefined;
    this.#ended ||= ends;

    for (const item of news) {
      if (item.type === "settled") {
        this.#requests.get(item.request)?.(item.error && errorOf(item.error));
        this.#requests.delete(item.request);
        continue;
      }
      const event = eventOf(item) as MatchEvent<G>;
      this.#unpolled.push(event);
      for (const listener of [...this.#listeners]) if (this.#listeners.has(listener)) this.#safely(() => listener(event));
    }
    this.#unpolled.splice(0, this.#unpolled.length - Math.max(MAX_UNPOLLED, news.length));
    if (changed) this.#notify();
  }

  #notify(): void {
    for (const subscriber of [...this.#subscribers]) this.#safely(subscriber);
  }

  #safely(callback: () => void): void {
    try {
      callback();
    } catch (error) {
      this.#driver.report(error);
    }
  }

  #call<T = void>(method: string, ...args: unknown[]): T {
    return call(this.#driver.remote, method, ...args);
  }

  /** Returns the engine's refusal instead of throwing it. */
  #attempt(method: string, ...args: unknown[]): unknown {
    checkOutsideRules();
    try {
      return this.#call(method, ...args) ?? undefined;
    } catch (error) {
      if (error instanceof PeerfrayError) return error;
      throw error;
    }
  }

  #request(method: string, ...args: unknown[]): Promise<void> {
    const request = this.#attempt(method, ...args) as number | PeerfrayError;
    const outcome = new Promise<void>((resolve, reject) => {
      if (request instanceof PeerfrayError) reject(request);
      else if (request === 0) resolve();
      else this.#requests.set(request, (error) => (error ? reject(error) : resolve()));
    });
    outcome.catch(() => {}); // a refusal is part of play, so it is no unhandled rejection
    return outcome;
  }
}

function eventOf(news: News): object {
  switch (news.type) {
    case "action":
    case "message": {
      const { json, ...event } = news;
      return { ...event, [news.type === "action" ? "payload" : "value"]: decode(json) };
    }
    case "reset":
      return { ...news, undone: news.undone.map(({ json, ...action }) => ({ ...action, payload: decode(json) })) };
    case "closed":
      return { ...news, error: news.error && errorOf(news.error) };
    default:
      return news;
  }
}
