// Streams, messages and entities: what goes straight from peer to peer.

import { checkedPlayer, expect, PeerfrayError } from "./errors.js";
import { encode } from "./shared.js";
import type { Entity, EntityId, PlayerId, Sample } from "./types.js";
import { bytesOf, type Layout, MOTION } from "./values.js";

/** A value of which each player owns one. Updates may be lost, but the last always arrives. */
export interface Stream<T> {
  /** Replaces this player's value. A field that is left out has its default. An unchanged value costs nothing. */
  publish(value: Partial<T>): void;
  /** Returns a player's newest value. */
  get(player: PlayerId): Sample<T> | undefined;
  /** Returns the newest value of each other player. */
  others(): Sample<T>[];
  /** Is `others` for drawing: each is shown a little in the past, between two of its updates. */
  smoothed(): Sample<T>[];
}

/** Something that a player sends to others. Players who join later do not get it. */
export interface Message<T> {
  /** Sends to the players named, or to all the others. */
  send(value: T, to?: PlayerId | readonly PlayerId[]): void;
  /** Calls a listener with each that arrives, and returns a function that stops that. */
  on(listener: (value: T, from: PlayerId) => void, options?: { signal?: AbortSignal }): () => void;
}

/** A kind of object. Every player sees them all, and each one's owner streams its value. */
export interface Entities<T> {
  /** Makes one, which exists here at once. It vanishes again if the host refuses it. */
  spawn(value?: Partial<T>): EntityId;
  /** Makes one that ends by itself after at most 10,000 ms, such as a bullet. The others see it sooner, and rules never do. */
  launch(value: Partial<T>, lifetime: number): EntityId;
  /** Replaces the value of one of this player's. */
  publish(id: EntityId, value: Partial<T>): void;
  /** Calls `change` for each of this player's, and publishes the value that it leaves. It may spawn and despawn. */
  update(change: (value: T, id: EntityId) => void): void;
  /** Ends one of this player's. */
  despawn(id: EntityId): Promise<void>;
  /** Passes one of this player's to another. */
  give(id: EntityId, to: PlayerId): Promise<void>;
  /** Makes one this player's, if the kind is `takeable`. Of two who try at once, one fails with `taken`. */
  take(id: EntityId): Promise<void>;
  get(id: EntityId): Entity<T> | undefined;
  /** Returns them all, with their newest values. */
  all(): Entity<T>[];
  /** Is `all` for drawing. */
  smoothed(): Entity<T>[];
}

/** @internal A match, as these need it. */
export interface Line {
  self: PlayerId;
  call<T = void>(method: string, ...args: unknown[]): T;
  request(method: string, ...args: unknown[]): Promise<void>;
}

/** A game loop goes on sending for a moment after its player has lost its seat, which is no mistake. */
function whilePlaying(line: Line, method: string, ...args: unknown[]): void {
  try {
    line.call(method, ...args);
  } catch (error) {
    if (!(error instanceof PeerfrayError && error.code === "not_playing")) throw error;
  }
}

/** @internal */
export function streamOf<T extends object>(line: Line, index: number, layout: Layout): Stream<T> {
  const read = (method: string, ...args: unknown[]) =>
    layout.read<T>(line.call(method, index, ...args)).map(({ owner, value, at, age }) => ({ owner, value, at, age }));
  return {
    publish: (value) => whilePlaying(line, "stream.publish", index, ...layout.pack(value)),
    get: (player) => read("stream.get", checkedPlayer(player))[0],
    others: () => read("stream.others"),
    smoothed: () => read("stream.smoothed"),
  };
}

/** @internal */
export function senderOf(line: Line, index: number, name: string): Message<unknown>["send"] {
  return (value, to) =>
    whilePlaying(line, "send", index, encode(value, `messages.${name}`), to === undefined ? to : [to].flat().map(checkedPlayer));
}

/** @internal */
export function entitiesOf<T extends object>(line: Line, index: number, layout: Layout): Entities<T> {
  const read = (method: string, ...args: unknown[]) => layout.read<T>(line.call(method, index, ...args));
  const checked = (id: EntityId) => expect("an entity's id", id, "string");
  /** The values that `update` is going to publish, which `publish` and `despawn` must not be overtaken by. */
  let editing: Map<EntityId, T> | undefined;
  // An array for each update would live until Go's next collection, which its size does nothing to bring on.
  let numbers = new Float64Array();
  return {
    spawn: (value = {}) => line.call("entity.spawn", index, ...layout.pack(value)),
    launch: (value, lifetime) =>
      line.call("entity.launch", index, ...layout.pack(value), expect("a lifetime", lifetime, "number")),
    publish(id, value) {
      whilePlaying(line, "entity.publish", index, checked(id), ...layout.pack(value));
      const edited = editing?.get(id);
      if (edited) Object.assign(edited, read("entity.get", id)[0]?.value);
    },
    update(change) {
      const outer = editing;
      const own =
        outer ?? new Map(read("entity.all").flatMap(({ id, owner, value }) => (owner === line.self ? [[id, value]] : [])));
      editing = own;
      try {
        for (const [id, value] of own) change(value, id);
      } finally {
        editing = outer;
      }
      if (outer || own.size === 0) return;
      if (numbers.length < own.size * MOTION.length) numbers = new Float64Array(2 * own.size * MOTION.length);
      const lines = Array.from(own, ([id, value], row) => `${id} ${layout.write(value, numbers, row)}`);
      whilePlaying(line, "entity.update", index, bytesOf(numbers), lines.join("\n"));
    },
    despawn(id) {
      editing?.delete(id);
      return line.request("entity.despawn", index, checked(id));
    },
    give: (id, to) => line.request("entity.give", index, checked(id), checkedPlayer(to)),
    take: (id) => line.request("entity.take", index, checked(id)),
    get: (id) => read("entity.get", checked(id))[0],
    all: () => read("entity.all"),
    smoothed: () => read("entity.smoothed"),
  };
}
