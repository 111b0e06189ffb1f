// The values of streams and entities, as internal/bridge/value.go takes and gives them.

import { expect, invalid } from "./errors.js";
import { share } from "./shared.js";
import type { Entity } from "./types.js";

/** Numbers with these names are smoothed. They cross as floats, and all other fields as JSON. */
export const MOTION = ["x", "y", "z", "vx", "vy", "vz", "angle", "qw", "qx", "qy", "qz", "teleports"];
/** A row of a table is the motion, then the owner's index, the time and the age. */
const ROW = MOTION.length + 3;

/** The bytes of the rows' numbers, and JSON: `[id, ...rest]` for each row, and then the owners. */
export type Table = [Uint8Array, string];

type Fields = Record<string, unknown>;

export const bytesOf = (numbers: Float64Array) => new Uint8Array(numbers.buffer);

/** The fields of one stream or kind of entity. */
export class Layout {
  readonly #name: string;
  readonly #defaults: Fields;
  readonly #motion: { key: string; slot: number }[];
  readonly #rest: string[];

  constructor(name: string, defaults: object) {
    expect(name, defaults, "object");
    this.#name = name;
    this.#defaults = share(defaults as Fields, name);
    const keys = Object.keys(this.#defaults);
    const moves = (key: string) => MOTION.includes(key) && typeof this.#defaults[key] === "number";
    this.#motion = keys.filter(moves).map((key) => ({ key, slot: MOTION.indexOf(key) }));
    this.#rest = keys.filter((key) => !moves(key));
  }

  /** Peers and saves must agree on this. */
  toString(): string {
    return JSON.stringify([this.#motion.map(({ key }) => key), this.#rest]);
  }

  /** Writes a value's motion into a row of `numbers`, and returns its rest. */
  write(value: object, numbers: Float64Array, row: number): string {
    const fields = expect(this.#name, value, "object") as Fields;
    for (const key in fields) {
      if (!Object.hasOwn(this.#defaults, key)) invalid(`${this.#name} was defined without the field ${JSON.stringify(key)}`);
    }
    for (const { key, slot } of this.#motion) {
      const n = (fields[key] ?? this.#defaults[key]) as number;
      if (typeof n !== "number" || !Number.isFinite(Math.fround(n)))
        invalid(`${this.#name}.${key} must be a finite number, not ${n}`);
      numbers[row * MOTION.length + slot] = n;
    }
    const text = (key: string) =>
      JSON.stringify(share(fields[key] === undefined ? this.#defaults[key] : fields[key], `${this.#name}.${key}`));
    return this.#rest.map(text).join();
  }

  /** Returns the two arguments that Go takes for a value. */
  pack(value: object): [Uint8Array, string] {
    const numbers = new Float64Array(MOTION.length);
    return [bytesOf(numbers), this.write(value, numbers, 0)];
  }

  read<T>([bytes, json]: Table): Entity<T>[] {
    const numbers = new Float64Array(bytes.buffer);
    const rows: unknown[][] = JSON.parse(json);
    const owners = rows.pop() as string[];
    return rows.map((row, i) => {
      const value: Fields = {};
      for (const { key, slot } of this.#motion) value[key] = numbers[i * ROW + slot];
      let column = 1;
      for (const key of this.#rest) value[key] = row[column++];
      const end = (i + 1) * ROW;
      return {
        id: row[0],
        owner: owners[numbers[end - 3] as number],
        at: numbers[end - 2],
        age: numbers[end - 1],
        value,
      } as Entity<T>;
    });
  }
}
