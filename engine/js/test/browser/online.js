// What the simulator cannot show: loading, meeting and identity. Each check resolves to "ok".

import { defineGame, host, join, listMatches, preload, quickMatch } from "peerfray";

const game = defineGame({
  name: "online",
  state: { count: 0 },
  actions: {
    add: (state) => state.count++,
    broken: (state) => state.count++ + state.missing.part,
  },
});

function equal(got, want) {
  document.title = new Error("the last check").stack; // for the report, if what follows hangs
  if (JSON.stringify(got) !== JSON.stringify(want)) throw new Error(`got ${JSON.stringify(got)}, want ${JSON.stringify(want)}`);
}

const codeOf = (attempt) =>
  attempt.then(
    () => "ok",
    (error) => (error.name === "PeerfrayError" ? error.code : error.name),
  );

async function until(holds) {
  while (!(await holds())) await new Promise((resolve) => setTimeout(resolve, 100));
}

export async function loading() {
  const globals = Object.getOwnPropertyNames(globalThis);
  equal(
    performance.getEntriesByType("resource").filter(({ name }) => name.endsWith(".wasm")),
    [],
  );
  for (const wrong of ["missing.wasm", "./", "online.js"]) equal(await codeOf(preload(wrong)), "load_failed");
  await preload();
  equal([Object.getOwnPropertyNames(globalThis), globalThis.path.tagName], [globals, "svg"]);
  return "ok";
}

export async function meeting(tracker) {
  const ada = await host(game, { tracker, name: "Ada", password: "sesame", maxPlayers: 2 });
  ada.advertise({ level: "cave" });
  await until(async () => (await listMatches(game, { tracker }))[0]?.level === "cave");
  const [{ code, host: founder, players, password }] = await listMatches(game, { tracker });
  equal([code, founder, players, password], [ada.code, "Ada", 1, true]);

  equal(await codeOf(join(game, "nonsense", { tracker })), "unknown_code");
  equal(await codeOf(join(game, ada.link)), "wrong_password");
  equal(await codeOf(join(defineGame({ name: "online" }), ada.link, { password: "sesame" })), "wrong_version");
  equal(await codeOf(join(game, ada.link, { identity: "junk" })), "bad_identity");
  const attempt = new AbortController();
  const abandoned = codeOf(host(game, { tracker, signal: attempt.signal }));
  attempt.abort();
  equal(await abandoned, "AbortError");

  const bo = await join(game, code, { tracker, password: "sesame" });
  equal([await codeOf(bo.act("broken")), await codeOf(bo.act("add")), bo.state], ["rule_failed", "ok", { count: 1 }]);
  equal(bo.stats().links[ada.self].route, "direct");
  await ada.leave();
  await bo.act("add");
  equal([bo.host, await ada.closed], [bo.self, undefined]);
  await bo.leave();

  const resumed = await host(game, { tracker, save: bo.save(), identity: bo.identity, unlisted: true });
  equal([resumed.state, resumed.self], [{ count: 2 }, bo.self]);
  await resumed.leave();

  const pair = await Promise.all([quickMatch(game, { tracker }), quickMatch(game, { tracker })]);
  equal(pair[0].code, pair[1].code);
  await Promise.all(pair.map((match) => match.leave()));
  return "ok";
}

/** Founds a match on a relay, and returns its link. */
export async function found(relay) {
  return (await host(game, { relays: [relay] })).link;
}

/** Joins and adds one, and returns the player's id and the count. */
export async function visit(link) {
  const match = await join(game, link);
  await match.act("add");
  return `${match.self} ${match.state.count}`;
}
