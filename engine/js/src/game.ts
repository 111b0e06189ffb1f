import { expect, invalid, withDefaults } from "./errors.js";
import { share } from "./shared.js";
import type { ActionOptions, Actions, Definition, Game, Kinds, MessageOptions, Messages, Streams } from "./types.js";
import { Layout } from "./values.js";

type Nothing = Record<never, never>;
type Untyped = Definition<object, Actions<object, Streams, Kinds>, Streams, Messages, Kinds, object>;

/** In the order of engine.Orphans. */
const OWNERS = ["player", "player-then-host", "host"];
const HOOKS = ["approve", "joined", "left", "released", "deadline", "tick"] as const;

/** Defines a game. The types of its state, actions, streams, messages and entities are inferred from this. */
export function defineGame<
  S extends object = Nothing,
  A = Nothing,
  St extends Streams = Nothing,
  M extends Messages = Nothing,
  E extends Kinds = Nothing,
  W extends object = Nothing,
>(definition: Definition<S, A, St, M, E, W>): Game<S, A, St, M, E, W> {
  return new Rulebook(definition as unknown as Untyped);
}

/**
 * Defines a message whose value is a `T`. A reliable one arrives once and in order, and takes up to
 * 4 MiB. An unreliable one arrives promptly or never, and takes up to 512 bytes.
 */
export function message<T = unknown>(options: { reliable?: boolean } = {}): MessageOptions<T> {
  return withDefaults("a message", options, { reliable: true });
}

/** @internal A definition that has been checked. Its lists are in order of name, which is how the wire numbers them. */
export class Rulebook {
  readonly name: string;
  readonly version: string;
  readonly state: object;
  readonly hooks: Pick<Untyped, (typeof HOOKS)[number]>;
  readonly actions: (ActionOptions<object, Streams, Kinds> & { name: string })[];
  readonly messages: { name: string; reliable: boolean }[];
  readonly streams: { name: string; layout: Layout }[];
  readonly entities: { name: string; layout: Layout; orphans: number; takeable: boolean }[];
  readonly world: { rate: number; memory: string } | undefined;

  constructor(given: Untyped) {
    const hooks = Object.fromEntries(HOOKS.map((hook) => [hook, undefined]));
    const parts = { state: {}, actions: {}, streams: {}, messages: {}, entities: {}, world: undefined };
    const d = withDefaults("the game", given, { name: "", version: "1", ...parts, ...hooks }) as unknown as Required<Untyped>;
    if (d.name === "") invalid("the game needs a name");
    for (const hook of HOOKS) if (d[hook] !== undefined) expect(`the game's ${hook}`, d[hook], "function");
    if (!d.deadline !== !d.tick) invalid("the hooks deadline and tick go together");

    this.name = d.name;
    this.version = d.version;
    this.state = share(d.state, "state");
    this.hooks = d;
    this.actions = byName(d.actions, (action, name) => {
      const defaults = { run: undefined, admit: undefined, for: "player", cooldown: 0, whilePaused: false, resubmit: false };
      const options = withDefaults(`actions.${name}`, typeof action === "function" ? { run: action } : action, defaults);
      expect(`actions.${name}.run`, options.run, "function");
      if (options.admit !== undefined) expect(`actions.${name}.admit`, options.admit, "function");
      return options as unknown as ActionOptions<object, Streams, Kinds>;
    });
    this.messages = byName(d.messages, (options, name) => withDefaults(`messages.${name}`, options, { reliable: true }));
    this.streams = byName(d.streams, (fields, name) => ({ layout: new Layout(`streams.${name}`, fields) }));
    this.entities = byName(d.entities, (options, name) => {
      const { value, owner, takeable } = withDefaults(`entities.${name}`, options, {
        value: {},
        owner: "player",
        takeable: false,
      });
      if (!OWNERS.includes(owner)) invalid(`entities.${name}.owner must be one of ${OWNERS.join(", ")}`);
      return { layout: new Layout(`entities.${name}`, value), orphans: OWNERS.indexOf(owner), takeable };
    });
    if (d.world) {
      const { rate, memory } = withDefaults("world", d.world, { rate: 30, memory: {} });
      if (!Number.isInteger(rate) || rate < 1 || rate > 100)
        invalid(`world.rate must be a whole number from 1 to 100, not ${rate}`);
      this.world = { rate, memory: JSON.stringify(share(memory, "world.memory")) };
    }
  }

  static of(game: Game): Rulebook {
    return game instanceof Rulebook ? game : invalid("the first argument must be a game from defineGame");
  }
}

function byName<T, U>(record: Record<string, T>, read: (item: T, name: string) => U): (U & { name: string })[] {
  return Object.keys(record)
    .sort()
    .map((name) => ({ ...read(record[name] as T, name), name }));
}

/** @internal Returns a definition and its number. */
export function find<T extends { name: string }>(list: T[], what: string, name: unknown): [T, number] {
  const index = list.findIndex((item) => item.name === name);
  if (index < 0)
    invalid(`the game has no ${what} ${JSON.stringify(name)}; it has ${list.map((item) => item.name).join(", ") || "none"}`);
  return [list[index] as T, index];
}
