import { invalid } from "./errors.js";

/** Zero leaves the choice to the engine. */
export const SETTINGS = {
  maxPlayers: 0,
  rate: 0,
  silenceLimit: 0,
  seatHold: 0,
  fillSeats: false,
  passAdmin: false,
  save: undefined as Uint8Array | undefined,
};

/** Checks what Go could not read. The engine checks the ranges. */
export function checkSettings(settings: typeof SETTINGS): void {
  if (settings.save !== undefined && !(settings.save instanceof Uint8Array)) invalid("options.save must be a Uint8Array");
  for (const key of ["maxPlayers", "rate"] as const) {
    if (settings[key] !== settings[key] >>> 0) invalid(`options.${key} must be a positive whole number, not ${settings[key]}`);
  }
}
