export type { Entities, Message, Stream } from "./channels.js";
export { type ErrorCode, PeerfrayError, refuse } from "./errors.js";
export { defineGame, message } from "./game.js";
export { inviteIn } from "./link.js";
export type { Match } from "./match.js";
export type { HostOptions, JoinOptions, Listing } from "./online.js";
export { host, hostOrJoin, join, listMatches, preload, quickMatch } from "./online.js";
export type * from "./types.js";
