// Starts a Go program, and describes what crosses between it and this package. The other half is
// in internal/bridge.

import { PeerfrayError } from "./errors.js";
import { install } from "./go.js";
import type { Player } from "./types.js";

export interface Failure {
  code: string;
  message: string;
}

/** A Go object: it takes a method's name and arguments, and may return `{ failure }`. */
export type Remote = (method: string, ...args: unknown[]) => unknown;

/** A rule as Go calls it. `player` may be an index into `players`. */
export type Rule = (
  state: object,
  payload: string,
  players: Player[],
  player: Player | number | null,
  time: number,
  seen: Remote | null,
  ...seed: Seed
) => RuleResult;

export type RuleResult = { state?: object; steps?: unknown[]; failure?: Failure };
export type Seed = [number, number, number, number];

/** Events as Go reports them. */
export type News =
  | { type: "settled"; request: number; error: Failure | undefined }
  | { type: "action" | "message"; name: string; from: string; json: string }
  | { type: "reset"; desync: boolean; undone: { name: string; json: string; resubmitted: boolean }[] }
  | { type: "closed"; error: Failure | undefined }
  | { type: "joined" | "left" | "renamed" | "host" | "missed" };

export const errorOf = ({ code, message }: Failure) => new PeerfrayError(code, message);

/** The rule that is running, as in `the action "roll"`. */
export const running: { rule: string | undefined } = { rule: undefined };

export function checkOutsideRules(): void {
  if (running.rule === undefined) return;
  throw new PeerfrayError("inside_rule", `${running.rule} used the match; a rule may use only its own arguments`);
}

/** Returns what Go did, or throws its error. */
export function unwrap<T>(outcome: unknown): T {
  const failure = (outcome as { failure?: Failure } | null | undefined)?.failure;
  if (failure) throw errorOf(failure);
  return outcome as T;
}

export function call<T = void>(remote: Remote, method: string, ...args: unknown[]): T {
  checkOutsideRules();
  return unwrap(remote(method, ...args));
}

/** Go's loader and its program want these while they start, and other libraries take them for Node. */
const BORROWED_GLOBALS = ["fs", "process", "path", "Go", "peerfrayStarted"];

export async function start(module: WebAssembly.Module): Promise<Remote> {
  const go = new (borrowingGlobals(install))();
  const instance = await WebAssembly.instantiate(module, go.importObject);
  return new Promise((resolve, reject) =>
    borrowingGlobals(() => {
      install();
      Reflect.set(globalThis, "peerfrayStarted", resolve);
      go.run(instance).then(() => reject(new Error("the engine exited")), reject);
    }),
  );
}

function borrowingGlobals<T>(work: () => T): T {
  const before = BORROWED_GLOBALS.map((name) => [name, Object.getOwnPropertyDescriptor(globalThis, name)] as const);
  // A page may have its own, such as an element with the id "path", or a bundler's stub of process.
  for (const [name] of before) Reflect.defineProperty(globalThis, name, { value: undefined, writable: true, configurable: true });
  try {
    return work();
  } finally {
    for (const [name, descriptor] of before) {
      if (descriptor) Reflect.defineProperty(globalThis, name, descriptor);
      else Reflect.deleteProperty(globalThis, name);
    }
  }
}
