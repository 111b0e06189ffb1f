// Turns a game's rules into functions that Go can call, and that never throw.

import { type Failure, type Remote, type Rule, type RuleResult, running, type Seed, unwrap } from "./engine.js";
import { checkedPlayer, expect, invalid, PeerfrayError, Refusal } from "./errors.js";
import { find, type Rulebook } from "./game.js";
import { decode, freeze, produce } from "./shared.js";
import type { ActionContext, AdmitContext, Context, Player } from "./types.js";

/** What differs between play and tests. */
export interface Referee {
  /** Is told of each bug in a rule. */
  report(bug: PeerfrayError): void;
  /** Runs a rule that must give the same result on every peer. */
  deterministic<T>(rule: string, run: () => T): T;
}

/** Returns the definition that bridge.Define reads. */
export function specOf(game: Rulebook, referee: Referee): object {
  const { approve, deadline, ...hooks } = game.hooks;
  const values = <T extends { layout: object }>(list: T[]) => list.map((item) => ({ ...item, fields: String(item.layout) }));

  const changing = (name: string, change: (state: object, context: ActionContext, payload: unknown) => void): Rule => {
    return (base, payload, players, player, time, _, ...seed) =>
      guarded(name, referee, () =>
        referee.deterministic(name, () => {
          const steps: unknown[] = [];
          const context = { ...contextOf(players, player, time, seed), ...stepsInto(steps, game) };
          return { state: produce(base, (state) => checkFinished(change(state, context, decode(payload)))), steps };
        }),
      );
  };
  const judging = (name: string, judge: (state: object, context: AdmitContext, payload: unknown) => void): Rule => {
    return (state, payload, players, player, time, seen, ...seed) =>
      guarded(name, referee, () => {
        const verdict: unknown = judge(
          state,
          { ...contextOf(players, player, time, seed), ...seenBy(seen as Remote, game) },
          decode(payload),
        );
        // It means no in `return allowed`, and yes in `banned && refuse()`.
        if (verdict === false) invalid("it returned false; call refuse() to refuse, and return nothing to allow");
        checkFinished(verdict);
        return {};
      });
  };
  // Nobody hears a hook's refusal, so whatever it throws is a bug.
  const hook = (name: "joined" | "left" | "released" | "tick") => {
    const change = hooks[name];
    return change && changing(`the hook ${name}`, (state, { spawn, despawn, ...context }) => bugs(() => change(state, context)));
  };
  const nextTick = (state: object) => {
    const at = bugs(() => deadline?.(state)) ?? undefined;
    return at === undefined || at === Infinity ? undefined : expect("a deadline", at, "number");
  };

  return {
    codec,
    name: game.name,
    version: game.version,
    state: game.state,
    world: game.world,
    messages: game.messages,
    streams: values(game.streams),
    entities: values(game.entities),
    actions: game.actions.map(({ run, admit, ...action }) => ({
      ...action,
      run: changing(`the action "${action.name}"`, run),
      admit: admit && judging(`the admit rule of "${action.name}"`, admit),
    })),
    approve: approve && judging("the hook approve", approve),
    joined: hook("joined"),
    left: hook("left"),
    released: hook("released"),
    tick: hook("tick"),
    deadline:
      deadline &&
      ((state: object) => {
        const name = "the hook deadline";
        return guarded<{ at?: number | undefined }>(name, referee, () =>
          referee.deterministic(name, () => ({ at: nextTick(state) })),
        ).at;
      }),
  };
}

const codec = {
  encode: (state: object) => new TextEncoder().encode(JSON.stringify(state)),
  decode(bytes: Uint8Array): object | undefined {
    try {
      return expect("a state", freeze(JSON.parse(new TextDecoder().decode(bytes))), "object");
    } catch {
      return undefined;
    }
  },
};

function guarded<T extends object = RuleResult>(
  name: string,
  referee: Referee,
  run: () => T,
): Partial<T> & { failure?: Failure } {
  const outer = running.rule;
  running.rule = name;
  let thrown: unknown;
  try {
    return run();
  } catch (error) {
    thrown = error;
  } finally {
    running.rule = outer;
  }
  const message = thrown instanceof Error ? thrown.message : typeof thrown === "string" ? thrown : "refused";
  let failure = { code: thrown instanceof PeerfrayError ? String(thrown.code) : "refused", message };
  if (isBug(thrown)) {
    const code = thrown instanceof PeerfrayError ? thrown.code : "rule_failed";
    failure = { code, message: message.startsWith(name) ? message : `${name} failed: ${message}` };
    referee.report(new PeerfrayError(code, failure.message, { cause: thrown }));
  }
  return { failure } as Partial<T> & { failure: Failure };
}

/** A rule refuses with an ordinary error. These are the ones that the language or this package throws. */
function isBug(error: unknown): boolean {
  if (error instanceof PeerfrayError) return !(error instanceof Refusal);
  return (
    error instanceof TypeError || error instanceof ReferenceError || error instanceof RangeError || error instanceof SyntaxError
  );
}

function bugs<T>(run: () => T): T {
  try {
    return run();
  } catch (cause) {
    throw isBug(cause) ? cause : new PeerfrayError("rule_failed", String(cause), { cause });
  }
}

function checkFinished(returned: unknown): void {
  if (!(returned instanceof Promise)) return;
  returned.catch(() => {}); // whatever it does later fails, and this is the error that says why
  invalid("a rule cannot be async");
}

function contextOf(players: Player[], player: Player | number | null, time: number, seed: Seed): Context {
  if (!Object.isFrozen(players)) freeze(players);
  const random = generator(seed);
  const about = (typeof player === "number" ? players[player] : player) as Player;
  return { time, players, player: about, random, shuffle: (list) => shuffle(list, random) };
}

function shuffle<T>(list: T[], random: () => number): T[] {
  for (let i = list.length - 1; i > 0; i--) {
    const j = Math.floor(random() * (i + 1));
    [list[i], list[j]] = [list[j] as T, list[i] as T];
  }
  return list;
}

/** Returns Chris Doty-Humphrey's generator sfc32, which needs only 32-bit arithmetic. */
export function generator([a, b, c, counter]: Seed): () => number {
  return () => {
    const next = (a + b + counter) | 0;
    [a, b, c, counter] = [b ^ (b >>> 9), (c + (c << 3)) | 0, (((c << 21) | (c >>> 11)) + next) | 0, (counter + 1) | 0];
    return (next >>> 0) / 2 ** 32;
  };
}

function stepsInto(steps: unknown[], game: Rulebook): Pick<ActionContext, "spawn" | "despawn"> {
  return {
    spawn(name, value = {}) {
      const [{ layout }, index] = find(game.entities, "kind of entity", name);
      steps.push([index, ...layout.pack(value)]);
    },
    despawn(name, id) {
      steps.push([find(game.entities, "kind of entity", name)[1], String(id)]);
    },
  };
}

function seenBy(seen: Remote, game: Rulebook): Pick<AdmitContext, "stream" | "entity"> {
  return {
    stream(name, player) {
      const [{ layout }, index] = find(game.streams, "stream", name);
      return layout.read<object>(unwrap(seen("stream", index, checkedPlayer(player))))[0]?.value;
    },
    entity(name, id) {
      const [{ layout }, index] = find(game.entities, "kind of entity", name);
      return layout.read<object>(unwrap(seen("entity", index, String(id))))[0];
    },
  };
}
