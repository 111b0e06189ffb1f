// Shared values are JSON, frozen, with each object's keys in order. So a peer that was sent one
// cannot tell it from the original. A rule edits a draft, which copies only what is written.

import { PeerfrayError } from "./errors.js";

type Container = Record<string, unknown>;
type Path = (string | number)[];

/** Far deeper than a game needs. It is how a value that contains itself is noticed. */
const MAX_DEPTH = 64;
const DRAFT = Symbol();

/** What is behind a draft. */
interface Edit {
  readonly base: Container;
  /** Made at the first write. */
  copy: Container | undefined;
  /** The values that were written, and the drafts of those that were read. */
  touched: Container | undefined;
  /** The keys that were written, or have a write below them. The rest need no sealing. */
  changed: Set<string> | undefined;
  /** Where the base was read from. */
  readonly parent: Edit | undefined;
  readonly key: string;
  gainedKeys: boolean;
  sealed: unknown;
  readonly rule: { over: boolean };
}

/** Runs a change on a draft of a shared value, and returns the value that it leaves. */
export function produce<T extends object>(base: T, change: (draft: T) => void): T {
  const rule = { over: false };
  try {
    const root = draft(base as Container, rule, undefined, "");
    change(root as T);
    return seal(root, ["state"]) as T;
  } finally {
    rule.over = true;
  }
}

/** Returns a shared copy of a value, or throws with the path of the part that cannot be shared. */
export function share<T>(value: T, name: string): T {
  return seal(value, [name]) as T;
}

/** Returns a payload's JSON, which is empty for none. */
export function encode(value: unknown, name: string): string {
  return value === undefined ? "" : JSON.stringify(share(value, name));
}

export function decode(json: string): unknown {
  return json === "" ? undefined : JSON.parse(json);
}

export function freeze<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(freeze);
  return value;
}

function draft(base: Container, rule: Edit["rule"], parent: Edit | undefined, key: string): object {
  const edit: Edit = {
    base,
    copy: undefined,
    touched: undefined,
    changed: undefined,
    parent,
    key,
    gainedKeys: false,
    sealed: undefined,
    rule,
  };
  // A proxy is an array only if its target is.
  return new Proxy(Array.isArray(base) ? [edit] : edit, traps);
}

const editOf = (target: Edit | Edit[]) => (Array.isArray(target) ? (target[0] as Edit) : target);
const current = (edit: Edit) => edit.copy ?? edit.base;
const shallow = (base: Container) => (Array.isArray(base) ? [...base] : { ...base }) as Container;

function writable(edit: Edit): Container {
  if (edit.rule.over) throw new PeerfrayError("invalid", "the state was changed after its rule had returned");
  if (!edit.copy) {
    edit.copy = shallow(edit.base);
    markChanged(edit.parent, edit.key);
  }
  return edit.copy;
}

function markChanged(edit: Edit | undefined, key: string): void {
  if (!edit) return;
  if (!edit.changed) markChanged(edit.parent, edit.key);
  edit.changed = (edit.changed ?? new Set<string>()).add(key);
}

function touch(edit: Edit, key: string, value: unknown): unknown {
  edit.touched ??= Object.create(null) as Container;
  edit.touched[key] = value;
  return value;
}

function read(edit: Edit, key: string): unknown {
  const value = current(edit)[key];
  if (typeof value !== "object" || value === null) return value;
  if (key === "__proto__") return undefined;
  return edit.touched?.[key] ?? touch(edit, key, draft(value as Container, edit.rule, edit, key));
}

function write(edit: Edit, key: string | symbol, value: unknown): true {
  if (typeof key === "symbol" || key === "__proto__") unshareable(["the state"], `cannot have the key ${String(key)}`);
  const copy = writable(edit);
  edit.gainedKeys ||= !Object.hasOwn(copy, key);
  copy[key] = value;
  touch(edit, key, value);
  markChanged(edit, key);
  return true;
}

const traps: ProxyHandler<Edit | Edit[]> = {
  get: (target, key) => (key === DRAFT ? editOf(target) : read(editOf(target), key as string)),
  set: (target, key, value) => write(editOf(target), key, value),
  defineProperty: (target, key, { value }) => write(editOf(target), key, value),
  deleteProperty: (target, key) => Reflect.deleteProperty(writable(editOf(target)), key),
  has: (target, key) => key in current(editOf(target)),
  ownKeys: (target) => Reflect.ownKeys(current(editOf(target))),
  getPrototypeOf: (target) => (Array.isArray(target) ? Array.prototype : Object.prototype),
  getOwnPropertyDescriptor(target, key) {
    const edit = editOf(target);
    if (!Object.hasOwn(current(edit), key)) return undefined;
    const ordinary = key !== "length" || !Array.isArray(target);
    return { value: read(edit, key as string), writable: true, enumerable: ordinary, configurable: ordinary };
  },
};

function seal(value: unknown, path: Path): unknown {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
  if (typeof value === "number") return Number.isFinite(value) ? value + 0 : unshareable(path, `is ${value}`); // JSON has no -0
  if (typeof value !== "object") unshareable(path, value === undefined ? "is undefined" : `is a ${typeof value}`);
  if (path.length > MAX_DEPTH) unshareable(path.slice(0, 6), `contains itself, or is nested more than ${MAX_DEPTH} deep`);

  const edit = (value as { [DRAFT]?: Edit })[DRAFT];
  if (edit?.rule.over) unshareable(path, "was kept from an earlier rule");
  if (edit) {
    edit.sealed ??= sealEdit(edit, path);
    return edit.sealed;
  }
  if (Array.isArray(value)) return Object.freeze(Array.from(value, (item, i) => sealAt(item, path, i)));
  const prototype = Object.getPrototypeOf(value);
  if (prototype !== null && Object.getPrototypeOf(prototype) !== null)
    unshareable(path, `is a ${value.constructor?.name || "class"}`);
  if (Object.hasOwn(value, "__proto__")) unshareable(path, "has the key __proto__");
  return Object.freeze(sorted(value as Container, (item, key) => sealAt(item, path, key)));
}

function sealAt(value: unknown, path: Path, key: string | number): unknown {
  path.push(key);
  const sealed = seal(value, path);
  path.pop();
  return sealed;
}

/** Leaves out what is undefined, as JSON does. */
function sorted(object: Container, map: (item: unknown, key: string) => unknown): Container {
  const copy: Container = {};
  for (const key of Object.keys(object).sort()) {
    const item = object[key];
    if (item !== undefined) copy[key] = map(item, key);
  }
  return copy;
}

function sealEdit(edit: Edit, path: Path): unknown {
  const { base } = edit;
  const isArray = Array.isArray(base);
  let { copy } = edit;
  for (const key of edit.changed ?? []) {
    const value = edit.touched?.[key];
    if (copy && !Object.hasOwn(copy, key)) continue; // it was removed afterwards
    if (isArray && key === "length") continue;
    if (isArray && !(Number(key) >= 0)) unshareable([...path, key], "is not an index of the array");
    if (copy && value === undefined) {
      delete copy[key];
      continue;
    }
    const sealed = sealAt(value, path, key);
    if (!copy && sealed === base[key]) continue;
    copy ??= shallow(base);
    copy[key] = sealed;
  }
  if (!copy) return base;
  if (!Array.isArray(copy)) return Object.freeze(edit.gainedKeys ? sorted(copy, (item) => item) : copy);
  if (copy.includes(undefined)) unshareable([...path, [...copy].indexOf(undefined)], "is undefined");
  return Object.freeze(copy);
}

function unshareable([root, ...keys]: Path, problem: string): never {
  const step = (key: string) => (/^\d+$/.test(key) ? `[${key}]` : /^[\w$]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`);
  const advice = "only plain objects, arrays, strings, finite numbers, booleans and null can be shared";
  throw new PeerfrayError("unshareable", `${root}${keys.map(String).map(step).join("")} ${problem}; ${advice}`);
}
