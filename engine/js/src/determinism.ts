// Catches the rules that would make peers drift apart, and names them.

import { PeerfrayError } from "./errors.js";
import type { Referee } from "./rules.js";

const RANDOM = "use the context's random()";
const TIME = "use the context's time";
const SHUFFLE = "use the context's shuffle()";

type Compare = (a: unknown, b: unknown) => number;

/** What differs from peer to peer: its owner, its key, its name, and the alternative. */
const IMPURE: [object, string, string, string][] = [
  [Math, "random", "Math.random", RANDOM],
  [crypto, "getRandomValues", "crypto.getRandomValues", RANDOM],
  [crypto, "randomUUID", "crypto.randomUUID", RANDOM],
  [Date, "now", "Date.now", TIME],
  [globalThis, "Date", "new Date", TIME],
  [performance, "now", "performance.now", TIME],
];

/** Runs each rule twice, with traps on the usual suspects. */
export function strictReferee(report: Referee["report"]): Referee {
  return {
    report,
    deterministic(rule, run) {
      const fault = (what: string) => new PeerfrayError("rule_failed", `${rule} ${what}`);
      const first = trapped(fault, run);
      if (same(first, trapped(fault, run))) return first;
      throw fault("gave two results for the same input, so it depends on something besides its arguments");
    },
  };
}

function trapped<T>(fault: (what: string) => Error, run: () => T): T {
  let caught: Error | undefined;
  const spring = (what: string) => {
    caught ??= fault(what);
    throw caught;
  };
  const restores = IMPURE.map(([owner, key, name, advice]) => {
    const apply = () => spring(`called ${name}, which differs from peer to peer; ${advice}`);
    return trap(owner, key, { apply, construct: (date, args) => (args.length ? Reflect.construct(date, args) : apply()) });
  });
  // Browsers sort by different methods, which agree only if the comparison is consistent.
  const checked =
    (compare: Compare): Compare =>
    (a, b) => {
      const order = compare(a, b);
      if (typeof order === "boolean") spring("sorted by a comparison that returns a boolean, which browsers treat differently");
      return Object.is(order, compare(a, b))
        ? order
        : spring(`sorted at random, which differs from browser to browser; ${SHUFFLE}`);
    };
  for (const key of ["sort", "toSorted"]) {
    restores.push(
      trap(Array.prototype, key, { apply: (sort, list, [compare]) => Reflect.apply(sort, list, [compare && checked(compare)]) }),
    );
  }
  try {
    const result = run();
    if (!caught) return result;
  } catch (error) {
    if (!caught) throw error;
  } finally {
    for (const restore of restores) restore();
  }
  throw caught; // even if the rule swallowed it
}

/** Puts a proxy in a function's place, and returns what undoes that. */
function trap(owner: object, key: string, handler: ProxyHandler<DateConstructor>): () => void {
  const original = Reflect.get(owner, key);
  Reflect.set(owner, key, new Proxy(original, handler));
  return () => Reflect.set(owner, key, original);
}

/** Is quick for two states, which share all that their rule did not write. */
function same(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => same(Reflect.get(a, key), Reflect.get(b, key)));
}
