// This only has to compile. Each line under a directive must not.

import { defineGame, host, type Match, message, PeerfrayError, refuse } from "peerfray";
import { simulate } from "peerfray/testing";

const game = defineGame({
  name: "types",
  state: { gold: 0, names: [] as string[] },
  streams: { ship: { x: 0, tag: "" } },
  messages: { say: message<{ text: string }>() },
  entities: { orc: { value: { x: 0, hp: 3 }, owner: "host" } },
  world: { rate: 20, memory: { wave: 0 } },
  actions: {
    earn(state, _, amount: number) {
      state.gold += amount;
      // @ts-expect-error the state has no such field
      state.silver = 1;
    },
    summon(_, { spawn }) {
      spawn("orc", { hp: 1 });
      // @ts-expect-error no such kind
      spawn("elf");
    },
    sign: {
      cooldown: 100,
      admit(_, { stream, player }) {
        if (stream("ship", player.id)?.tag === "") refuse("nameless");
      },
      run(state, _, { name }: { name: string }) {
        state.names.push(name);
      },
    },
  },
  joined: (state, { player }) => void state.names.push(player.name),
});

const match: Match<typeof game> = await host(game, { tracker: "", signal: AbortSignal.timeout(1) });

await match.act("earn", 1);
await match.act("summon");
await match.act("sign", { name: "Ada" });
// @ts-expect-error a wrong name
match.act("earm", 1);
// @ts-expect-error a wrong payload
match.act("earn", "1");
// @ts-expect-error a missing payload
match.act("earn");
// @ts-expect-error a payload too many
match.act("summon", 1);
// @ts-expect-error a wrong field of a payload
match.act("sign", { nick: "Ada" });
// @ts-expect-error check takes what act does
match.check("earn", "1");

match.state.gold satisfies number;
// @ts-expect-error only a rule changes the state
match.state.gold = 1;
// @ts-expect-error at any depth
match.predicted.names.push("Bo");

match.streams.ship.publish({ x: 1 });
// @ts-expect-error a wrong type of field
match.streams.ship.publish({ tag: 1 });
// @ts-expect-error no such stream
match.streams.boat;
match.messages.say.on(({ text }) => text satisfies string);
// @ts-expect-error a wrong message
match.messages.say.send("hello");
match.entities.orc.smoothed()[0]?.value.hp satisfies number | undefined;
// @ts-expect-error no such field
match.entities.orc.spawn({ mana: 1 });
match.simulate((frame, memory) => (memory.wave = frame.number));

for (const event of match.poll()) {
  if (event.type === "action" && event.name === "sign") event.payload.name satisfies string;
  if (event.type === "message") event.value.text satisfies string;
  // @ts-expect-error only some events have one
  event.player;
}
match.on("closed", ({ error }) => error instanceof PeerfrayError && error.code === "kicked");
// @ts-expect-error no such event
match.on("join", () => {});

// As React declares it.
declare function useSyncExternalStore<T>(subscribe: (changed: () => void) => () => void, snapshot: () => T): T;
useSyncExternalStore(match.subscribe, () => match.state.gold) satisfies number;

// Code that serves any game takes any match.
const anyMatch: Match = match;
anyMatch.players satisfies readonly { name: string }[];

const [ada] = (await simulate(game, { frame: (own) => own.act("earn", 1) })).start("Ada");
// @ts-expect-error a simulated match has the same types
ada.match.act("earn", "1");
