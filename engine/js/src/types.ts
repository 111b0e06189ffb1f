import type { PeerfrayError } from "./errors.js";

// biome-ignore lint/suspicious/noExplicitAny: only `any` lets a rule declare its own parameters
type Any = any;

/** A player's public key, in hexadecimal. It stays the same for as long as the player keeps its identity. */
export type PlayerId = string;

/** An entity's name among those of its kind. It is never used again. */
export type EntityId = string;

export interface Player {
  readonly id: PlayerId;
  /** One line of printable text, unique in the match. */
  readonly name: string;
  /** From 0 to 15. */
  readonly seat: number;
  /** True of the founder and of those promoted. It has nothing to do with being the host. */
  readonly admin: boolean;
}

/** A value that cannot be changed, at any depth. */
export type Frozen<T> = T extends object ? { readonly [K in keyof T]: Frozen<T[K]> } : T;

/** A player's value in a stream. */
export interface Sample<T> {
  readonly owner: PlayerId;
  readonly value: T;
  /** When the value was so, in milliseconds since the match was founded. */
  readonly at: number;
  /** Milliseconds since the newest update arrived. */
  readonly age: number;
}

export interface Entity<T> extends Sample<T> {
  readonly id: EntityId;
}

/** All that a rule may know besides the state. */
export interface Moment {
  /** Match time in whole milliseconds. It stands still in a pause. */
  readonly time: number;
  /** Those who are present, in order of seat. */
  readonly players: readonly Player[];
  /** Like `Math.random`, but the same on every peer. A prediction cannot know its numbers. */
  readonly random: () => number;
  /** Puts a list in a random order, in place, and returns it. */
  readonly shuffle: <T>(list: T[]) => T[];
}

export interface Context extends Moment {
  /** The action's sender, or the player whom the hook is about. */
  readonly player: Player;
}

export interface ActionContext<E extends Kinds = Kinds> extends Context {
  /** Makes an entity along with the action: the host's if the kind is, and otherwise the sender's. */
  readonly spawn: <K extends keyof E>(kind: K, value?: Partial<E[K]["value"]>) => void;
  /** Ends an entity, whoever owns it. If it is gone, the action is refused with `no_such_entity`. */
  readonly despawn: (kind: keyof E, id: EntityId) => void;
}

export interface AdmitContext<St extends Streams = Streams, E extends Kinds = Kinds> extends Context {
  /** Returns a player's newest value as the host has it. */
  readonly stream: <K extends keyof St>(name: K, player: PlayerId) => St[K] | undefined;
  /** Returns an entity as the host has it. */
  readonly entity: <K extends keyof E>(kind: K, id: EntityId) => Entity<E[K]["value"]> | undefined;
}

/** Changes the state in place, on every peer. A throw refuses the action and changes nothing. */
export type Run<S, E extends Kinds> = (state: S, context: ActionContext<E>, payload: Any) => void;

export interface ActionOptions<S, St extends Streams, E extends Kinds> {
  run: Run<S, E>;
  /** Runs first, on the host alone, and may read streams and entities. A throw refuses the action. */
  admit?: (state: Frozen<S>, context: AdmitContext<St, E>, payload: Any) => void;
  /** The group that may do it, besides admins. The default is `"player"`, which newcomers are in. */
  for?: Group | "everyone";
  /** Milliseconds for which a player must wait after each success. */
  cooldown?: number;
  whilePaused?: boolean;
  /** Submits the action again if it is undone because this player's side lost a fork. */
  resubmit?: boolean;
}

export type Group = "admin" | "player" | "spectator" | (string & {});
export type Actions<S, St extends Streams, E extends Kinds> = Record<string, Run<S, E> | ActionOptions<S, St, E>>;
export type Streams = Record<string, object>;
export type Kinds = Record<string, EntityOptions>;
export type Messages = Record<string, MessageOptions<Any>>;

export interface EntityOptions {
  /** The fields, with their defaults. */
  value: object;
  /**
   * `"host"` is for the world: only the host spawns these, and they pass to each new host at once. A
   * `"player"`'s end when it leaves, which is the default, and a `"player-then-host"`'s pass to the host.
   */
  owner?: "player" | "player-then-host" | "host";
  /** Lets players take them from their owners. */
  takeable?: boolean;
}

export interface MessageOptions<T> {
  readonly reliable: boolean;
  /** Only for the type checker. */
  readonly type?: T;
}

/** What `defineGame` takes. Rules run on every peer, so they may use nothing but their arguments. */
export interface Definition<S, A, St extends Streams, M, E extends Kinds, W> {
  /** Peers play together only if their games have the same name, version and definitions. */
  name: string;
  /** Change it whenever a rule changes. The default is `"1"`. */
  version?: string;
  /** What every peer holds the same copy of, as a match starts with it. */
  state?: S;
  /** The changes to the state that a player can ask for. */
  actions?: A & Actions<NoInfer<S>, NoInfer<St>, NoInfer<E>>;
  /** Values of which each player owns one, such as a position: their fields, with defaults. */
  streams?: St;
  /** What players send each other, each made by `message()`. */
  messages?: M;
  /** Kinds of object of which a player or the host may own many. */
  entities?: E;
  /** Allows `match.simulate`: its frames a second, and what it keeps besides entities. */
  world?: { rate: number; memory?: W };

  /** Runs on the host before a newcomer may join. A throw turns the newcomer away. */
  approve?: (state: Frozen<NoInfer<S>>, context: Context) => void;
  /** Runs when a player takes a seat or comes back to one. */
  joined?: (state: NoInfer<S>, context: Context) => void;
  /** Runs when a player quits, is kicked or has been silent too long. */
  left?: (state: NoInfer<S>, context: Context) => void;
  /** Runs when a seat stops waiting for its player: forget the score here. */
  released?: (state: NoInfer<S>, context: Context) => void;
  /** Returns the match time at which `tick` should next run, if any. */
  deadline?: (state: Frozen<NoInfer<S>>) => number | null | undefined;
  /** Runs at the deadline, and must move or clear it. */
  tick?: (state: NoInfer<S>, context: Moment) => void;
}

/** What `defineGame` returns. */
export interface Game<
  S = Any,
  A = Any,
  St extends Streams = Any,
  M = Record<string, MessageOptions<Any>>,
  E extends Kinds = Any,
  W = Any,
> {
  readonly name: string;
  readonly version: string;
  /** Only for the type checker. */
  readonly types?: { state: S; actions: A; streams: St; messages: M; entities: E; memory: W };
}

export type TypesOf<G extends Game> = NonNullable<G["types"]>;
export type ActionName<G extends Game> = keyof TypesOf<G>["actions"] & string;

/** An action's payload, as a list of one argument or none. */
export type PayloadOf<G extends Game, K extends ActionName<G>> = Tail<TypesOf<G>["actions"][K]>;
type Tail<A> = (A extends { run: infer R } ? R : A) extends (state: Any, context: Any, ...payload: infer P) => void ? P : never;

export type MessageOf<G extends Game, K extends keyof TypesOf<G>["messages"]> =
  TypesOf<G>["messages"][K] extends MessageOptions<infer T> ? T : never;

type ActionCall<G extends Game> = {
  [K in ActionName<G>]: { name: K; payload: PayloadOf<G, K> extends [] ? undefined : PayloadOf<G, K>[0] };
}[ActionName<G>];
type MessageCall<G extends Game> = {
  [K in keyof TypesOf<G>["messages"]]: { name: K; value: MessageOf<G, K> };
}[keyof TypesOf<G>["messages"]];

/** What each type of event holds. */
interface Events<G extends Game> {
  /** It comes for those who were there before this player too, and for this player. */
  joined: { player: Player };
  left: { player: Player; reason: "quit" | "timeout" | "kicked" | "rejoining" };
  renamed: { player: Player; was: string };
  /** `forked` says that this side plays on without a majority, and may later be reset. */
  host: { host: PlayerId; forked: boolean };
  /** Any player's action has been confirmed. */
  action: { from: PlayerId } & ActionCall<G>;
  message: { from: PlayerId } & MessageCall<G>;
  /** Messages were dropped, because this page was busy for too long. */
  missed: { from: PlayerId; count: number };
  /** The state was replaced: this side lost a fork, or with `desync` this peer's state had come to differ. */
  reset: { desync: boolean; undone: (ActionCall<G> & { resubmitted: boolean })[] };
  /** The last event. There is no error if this player left by choice. */
  closed: { error: PeerfrayError | undefined };
}

export type EventType = keyof Events<Game>;

/** An event of one type, or by default of any. */
export type MatchEvent<G extends Game = Game, T extends EventType = EventType> = { [K in T]: { type: K } & Events<G>[K] }[T];

/** One step of the host's world. Times are in milliseconds of match time. */
export interface Frame {
  /** It only rises, and skips what a hitch or a change of host has missed. */
  readonly number: number;
  readonly time: number;
  readonly length: number;
}

export interface Stats {
  /** True while there is no working host. Streams and messages still flow, and actions wait. */
  stalled: boolean;
  links: Record<PlayerId, Link>;
}

/** The way to one other player. */
export interface Link {
  route: "direct" | "turn" | "peer" | "none";
  /** The round trip in milliseconds. */
  rtt: number;
  jitter: number;
  /** From 0 to 1. */
  loss: number;
  /** Bytes in the last second. */
  sent: number;
  received: number;
  /** The player's tab is hidden. */
  away: boolean;
}

/** The founder's choices, which last for the whole match. */
export interface Settings {
  /** 2 to 16, and 16 by default. */
  maxPlayers?: number;
  /** Stream updates a second: 1 to 100, and 30 by default. */
  rate?: number;
  /** Milliseconds of silence after which a player has left: 10,000 by default. A silent host is replaced much sooner. */
  silenceLimit?: number;
  /** Milliseconds for which a seat waits for a player who has left: 120,000 by default. */
  seatHold?: number;
  /** Lets a newcomer take the seat of a player who has dropped out. */
  fillSeats?: boolean;
  /** Makes another player an admin whenever none is present. */
  passAdmin?: boolean;
  /** What `match.save()` returned, to start from. */
  save?: Uint8Array | undefined;
}
