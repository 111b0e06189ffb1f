// A Nostr relay that others wrote, at the address in the first argument. It checks every event's
// id and signature, and prints a line for each.

import { EventRepository } from "@nostr-relay/common";
import { NostrRelay } from "@nostr-relay/core";
import { Validator } from "@nostr-relay/validator";
import { WebSocketServer } from "ws";

/** Ephemeral events never come here. */
class NoStorage extends EventRepository {
  isSearchSupported() { return false; }
  upsert() { throw new Error("an event was to be stored"); }
  find() { return []; }
  async destroy() {}
}

const { hostname, port } = new URL(`ws://${process.argv[2]}`);
const relay = new NostrRelay(new NoStorage());
const validator = new Validator();
const server = new WebSocketServer({ host: hostname, port: Number(port) }, () => console.log(`url=ws://${hostname}:${server.address().port}`));

server.on("connection", (socket) => {
  relay.handleConnection(socket);
  socket.on("error", () => {});
  socket.on("close", () => relay.handleDisconnect(socket));
  socket.on("message", async (data) => {
    const message = await validator.validateIncomingMessage(data); // a fault ends the relay, and so the test
    if (message[0] === "EVENT") console.log(`EVENT of ${data.length} bytes`);
    await relay.handleMessage(socket, message);
  });
});
