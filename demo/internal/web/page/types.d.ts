// What the WebAssembly peer offers the page. It mirrors demo/cmd/wasm.

interface JoinRequest {
  invite: string;
  name: string;
  password: string;
  /** As an earlier join returned it, or empty for a new player. */
  identity: string;
  autopilot: boolean;
}

declare const peerfray: {
  /** Starts to join, and returns the identity used. The outcome shows in the scene. */
  join(request: JoinRequest): string;
  /** Plays one frame, and returns a Scene as JSON. */
  frame(turn: number, thrust: number, fire: boolean): string;
  say(text: string): void;
  leave(): void;
};

/** Go's loader, from wasm_exec.js. */
declare class Go {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}

interface Scene {
  end: { code: string; message: string } | null;
  lines: Line[];
  match: MatchView | null;
}

interface Line {
  kind: "say" | "system" | "error";
  from: string;
  seat: number;
  text: string;
}

type Box = [left: number, top: number, right: number, bottom: number];

interface MatchView {
  code: string;
  invite: string;
  millis: number;
  epoch: number;
  index: number;
  stalled: boolean;
  weapon: string;
  bounds: Box;
  walls: Box[];
  players: PlayerView[];
  /** The player's own comes first. */
  ships: ShipView[];
  bolts: BoltView[];
  pickups: PickupView[];
}

interface PlayerView {
  id: string;
  name: string;
  seat: number;
  score: number;
  deaths: number;
  self: boolean;
  host: boolean;
  away: boolean;
  route: "" | "direct" | "turn" | "peer" | "none";
  rtt: number;
}

interface ShipView {
  name: string;
  seat: number;
  x: number;
  y: number;
  bearing: number;
  /** From 0 to 1, as is shield. */
  hull: number;
  shield: number;
  thrusting: boolean;
  invulnerable: boolean;
}

interface BoltView {
  seat: number;
  weapon: string;
  x: number;
  y: number;
  bearing: number;
}

interface PickupView {
  item: string;
  x: number;
  y: number;
  there: boolean;
}
