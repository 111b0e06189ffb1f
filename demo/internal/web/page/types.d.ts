// What the WebAssembly peer offers the page. It mirrors demo/cmd/wasm.

interface EntryRequest {
  /** Empty to found a match, at the tracker and in the mode. */
  invite: string;
  tracker: string;
  mode: string;
  lobby: boolean;
  name: string;
  password: string;
  /** As an earlier entry returned it, or empty for a new player. */
  identity: string;
  watching: boolean;
  autopilot: boolean;
  language: string;
  ignored: string;
  saveIgnored(list: string): void;
  /** Returns the name of the file. */
  saveTrace(trace: string): string;
}

interface Controls {
  turn: number;
  thrust: number;
  turbo: boolean;
  fire: boolean;
  secondary: boolean;
  mine: boolean;
  drop: boolean;
  taunt: boolean;
  headlights: boolean;
}

declare const peerfray: {
  /** Starts to join or found a match, and returns the identity used. The outcome shows in the scene. */
  enter(request: EntryRequest): string;
  /** Starts to open a replay of so many bytes. The outcome shows in the scene. */
  watch(size: number, read: (offset: number, length: number) => Promise<Uint8Array>): void;
  seek(millis: number): void;
  /** Plays one frame, advancing a replay by so many milliseconds, and returns a Scene as JSON. */
  frame(controls: Controls, advance: number, withMesh: boolean): string;
  type(text: string): void;
  /** Returns a list of lines as JSON, or null. */
  complete(text: string): string;
  leave(): void;
};

interface Scene {
  end: { code: string; message: string } | null;
  lines: Line[] | null;
  notices: Notice[] | null;
  /** Only when it has changed. */
  level: Level | null;
  match: MatchView | null;
}

interface Line {
  kind: "say" | "me" | "yell" | "pm" | "party" | "guild" | "gm" | "system" | "error";
  id: string;
  from: string;
  to: string;
  seat: number;
  colour: [red: number, green: number, blue: number];
  text: string;
}

interface Notice {
  topic: "kill" | "goal" | "match";
  text: string;
}

type Box = [left: number, top: number, right: number, bottom: number];

interface Place {
  x: number;
  y: number;
}

interface Level {
  bounds: Box;
  rooms: { name: string; box: Box; water: boolean }[];
  walls: Box[];
  doors: { box: Box; locked: boolean }[];
  triggers: Box[];
}

interface MatchView {
  code: string;
  invite: string;
  millis: number;
  epoch: number;
  index: number;
  stalled: boolean;
  paused: boolean;

  phase: "lobby" | "countdown" | "playing" | "scores";
  /** In milliseconds, or -1 with no limit. */
  phaseLeft: number;
  title: string;
  aim: string;
  verdict: string;
  /** Why the player cannot score with the flag that it carries. */
  advice: string;
  /** Whether the player has chosen to have no ship. */
  watching: boolean;
  date: string;
  /** Their scores. */
  teams: number[] | null;
  players: PlayerView[];
  kit: { weapon: string; items: string[] | null; experience: number; gold: number };

  /** The player's own comes first, if it has one. */
  ships: ShipView[];
  bolts: BoltView[];
  things: Thing[];
  /** How far each is open, from 0 to 1. */
  doors: number[];
  armed: boolean[];
  /** By room. */
  weather: string[];
  sights: Sight[];

  mesh: MeshLink[] | null;
  replay: { position: number; length: number; verdict: string; cut: boolean; waiting: boolean } | null;
}

type Route = "" | "direct" | "turn" | "peer" | "none";

interface PlayerView {
  id: string;
  name: string;
  seat: number;
  /** From 1, or 0 for none. */
  team: number;
  bike: number;
  score: number;
  kills: number;
  deaths: number;
  fighting: boolean;
  ready: boolean;
  self: boolean;
  host: boolean;
  admin: boolean;
  away: boolean;
  route: Route;
  rtt: number;
}

interface ShipView extends Place {
  id: string;
  name: string;
  seat: number;
  own: boolean;
  ally: boolean;
  /** As in package msgs/ship, as are the flags. */
  mode: number;
  flags: number;
  bearing: number;
  bank: number;
  hull: number;
  shield: number;
  limits: [hull: number, shield: number];
  power: number;
  prizes: Thing[];
  orbiters: (Place & { name: string })[];
}

interface BoltView extends Place {
  seat: number;
  weapon: string;
  bearing: number;
}

/** A pickup, whose kind is its item; a "goal"; or a mine that has been "laid". */
interface Thing extends Place {
  kind: string;
  team: number;
  seat: number;
  there: boolean;
}

interface Sight extends Place {
  kind: "shot" | "impact" | "explosion" | "shockwave" | "taunt" | "pickup";
  id: string;
  seat: number;
  /** A weapon, an item or the words of a taunt. */
  label: string;
}

interface MeshLink {
  from: number;
  to: number;
  route: Route;
  rtt: number;
  loss: number;
}
