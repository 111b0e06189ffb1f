/** The engine's own codes. A rule may refuse with any other. */
export type ErrorCode =
  // Entering a match, or being put out of one.
  | "full"
  | "not_open"
  | "wrong_password"
  | "wrong_version"
  | "wrong_match"
  | "unknown_code"
  | "unreachable"
  | "no_route"
  | "kicked"
  | "banned"
  | "replaced"
  | "expelled"
  | "bad_save"
  | "bad_identity"
  | "load_failed"
  // A request.
  | "refused"
  | "forbidden"
  | "paused"
  | "not_paused"
  | "cooling_down"
  | "name_taken"
  | "too_large"
  | "busy"
  | "no_such_player"
  | "no_such_entity"
  | "not_playing"
  | "not_owner"
  | "not_host"
  | "taken"
  | "unknown"
  // A mistake in the game.
  | "invalid"
  | "unshareable"
  | "inside_rule"
  | "rule_failed"
  | "failed";

/** Every failure that peerfray reports. */
export class PeerfrayError extends Error {
  override readonly name = "PeerfrayError";
  /** Short and stable, for programs. The message is for people. */
  readonly code: ErrorCode | (string & {});

  constructor(code: PeerfrayError["code"], message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** @internal A rule's own answer, which is no bug whatever its code. */
export class Refusal extends PeerfrayError {}

/** Refuses an action or a join from inside a rule, with a code that the player's game can test. */
export function refuse(code: string, message: string = code): never {
  throw new Refusal(code, message);
}

/** @internal */
export function invalid(message: string): never {
  throw new PeerfrayError("invalid", message);
}

/** @internal Checks what a game in plain JavaScript may get wrong. */
export function expect<T>(what: string, value: T, type: "string" | "number" | "boolean" | "function" | "object"): T {
  const fits = type === "number" ? Number.isFinite(value) : typeof value === type && value !== null && !Array.isArray(value);
  return fits ? value : invalid(`${what} must be ${type === "object" ? "an" : "a"} ${type}, not ${show(value)}`);
}

function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 40));
  if (Array.isArray(value)) return "an array";
  return Object(value) === value ? `this ${typeof value}` : String(value);
}

/** @internal Fills in settings. Each must have its default's type, unless that is undefined. Arrays hold strings. */
export function withDefaults<D extends object>(what: string, given: object, defaults: D): D {
  const settings = { ...defaults } as Record<string, unknown>;
  for (const [key, value] of Object.entries(expect(what, given, "object"))) {
    if (!Object.hasOwn(defaults, key))
      invalid(`${what} has no ${JSON.stringify(key)}; it has ${Object.keys(defaults).join(", ")}`);
    if (value === undefined) continue;
    const usual = settings[key];
    if (Array.isArray(usual)) settings[key] = strings(`${what}.${key}`, value);
    else settings[key] = usual === undefined ? value : expect(`${what}.${key}`, value, typeof usual as "object");
  }
  return settings as D;
}

function strings(what: string, list: unknown): unknown[] {
  if (!Array.isArray(list)) invalid(`${what} must be an array, not ${show(list)}`);
  return Array.from(list, (item, i) => expect(`${what}[${i}]`, item, "string"));
}

/** @internal */
export const checkedPlayer = (id: string) => expect("a player's id", id, "string");
