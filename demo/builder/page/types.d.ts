// What the builder's WebAssembly offers its page.

interface ParkArea { X0: number; Y0: number; X1: number; Y1: number }
interface ParkStyle { Name: string; Price: number }
interface ParkPlanes { surfaces: Uint8Array; edges: Uint8Array; owned: Uint8Array; signs: [tile: number, text: string][] }

interface ParkTool {
  action: string;
  surface: number;
  edge: number;
  text: string;
  x0: number;
  y0: number;
  x1: number;
  y1: number;
}

interface ParkPlayer {
  Name: string;
  Seat: number;
  Self: boolean;
  Host: boolean;
  Last: string;
  Spent: number;
  Position: { X: number; Y: number } | null;
  Cursor: ParkArea | null;
}

interface ParkScene {
  End: string;
  Ready: boolean;
  Notices: string[] | null;
  Warnings: string[] | null;
  Unconfirmed: object[] | null;
  Unsaved: boolean;
  Problem: string;
  Invite: string;
  Size: number;
  Cash: number;
  Sandbox: boolean;
  Paused: boolean;
  Stalled: boolean;
  Surfaces: ParkStyle[];
  Edges: ParkStyle[];
  LandPrice: number;
  SignPrice: number;
  MaxSignText: number;
  Players: ParkPlayer[];
  Price: number;
  Refusal: string;
}

declare const builder: {
  /** Returns the identity that it uses. It submits again a scene's unconfirmed strokes, given as JSON. */
  join(invite: string, name: string, identity: string, unconfirmed: string): string;
  /** Returns a ParkScene as JSON. */
  frame(tool: ParkTool | null, planes: ParkPlanes): string;
  build(tool: ParkTool): void;
  sandbox(on: boolean): void;
  pause(): void;
  resume(): void;
  /** Clears the warnings. */
  dismiss(): void;
  /** Returns no bytes if it fails, and then the next scene has a notice. */
  save(): Uint8Array<ArrayBuffer>;
};
