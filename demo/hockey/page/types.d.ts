// What hockey's WebAssembly offers its page.

interface HockeyPoint { X: number; Y: number }
/** The axes run from -1 to 1. */
interface HockeyStick { x: number; y: number; shoot: boolean; dash: boolean }
interface HockeyRink { halfLength: number; halfWidth: number; corner: number; halfMouth: number; net: number; skater: number; puck: number }

interface HockeySkater {
  At: HockeyPoint;
  Team: number;
  /** Empty for a bot. */
  Name: string;
  Goals: number;
  Own: boolean;
  /** Whether it is the first player at its peer. */
  First: boolean;
  Silent: boolean;
  Shoots: boolean;
  Recovery: number;
}

interface HockeyEffect {
  Kind: "shot" | "dash" | "boards" | "post" | "whistle" | "goal" | "horn";
  At: HockeyPoint;
  Name: string;
  Cancelled: boolean;
}

interface HockeyScene {
  End: string;
  Took: boolean;
  Phase: number;
  Seconds: number;
  Score: [number, number];
  Paused: boolean;
  Puck: HockeyPoint;
  Skaters: HockeySkater[];
  Effects: HockeyEffect[] | null;
  Wins: [number, number];
  Draws: number;
  Host: string;
  Stats: Record<"Frame" | "Settled" | "Depth" | "Rollbacks" | "Stalls" | "Replaced" | "Delay" | "Mismatches", number>;
}

/** It is there from when the player has a seat until the program ends. */
declare var hockey: undefined | {
  rink: HockeyRink;
  /** Takes a stick for each player here, or null for the autopilot. Returns a HockeyScene as JSON. */
  frame(sticks: (HockeyStick | null)[]): string;
  pause(): void;
  setDelay(frames: number): void;
};
