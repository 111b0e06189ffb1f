import assert from "node:assert/strict";
import { test } from "node:test";
import { defineGame, host, inviteIn, message } from "peerfray";
import { simulate, storm } from "peerfray/testing";

const definition = {
  name: "test",
  state: { count: 0, map: { walls: [1, 2] } },
  actions: {
    add: (state, _, n) => (state.count += n),
    reset: { for: "admin", run: (state) => (state.count = 0) },
    dash: { cooldown: 5000, run() {} },
    note() {},
  },
  streams: { ship: { x: 0, angle: 0, hull: 100, tag: "" } },
  messages: { say: message(), ping: message({ reliable: false }) },
  entities: {
    orc: { value: { x: 0, vx: 0, hp: 3 }, owner: "host" },
    ball: { value: { x: 0, colour: "red" }, takeable: true },
  },
  world: { rate: 20, memory: { waves: 0 } },
};
const game = defineGame(definition);

async function start(options = {}) {
  const sim = await simulate(game, { lag: 40, ...options });
  return [sim, ...sim.start("Ada", "Bo", "Cy")];
}

/** Lets a request finish, and returns "ok" or its error's code. */
function outcome(sim, request) {
  sim.settle();
  return request.then(
    () => "ok",
    ({ code }) => code,
  );
}

test("a prediction shows at once, and the state when it is confirmed", async () => {
  const [sim, , { match }] = await start();
  match.act("add", 2);
  assert.deepEqual([match.state.count, match.predicted.count], [0, 2]);
  sim.settle();
  assert.deepEqual([match.state.count, match.predicted.count], [2, 2]);
});

test("subscribe and its snapshots keep the contract of useSyncExternalStore", async () => {
  const [sim, ada, { match }] = await start();
  const { subscribe, state, players, predicted } = match;
  const seen = [];
  const stop = subscribe(() => seen.push(match.state.count));
  sim.run(3000);
  assert.deepEqual(seen, []);
  assert.ok(match.state === state && match.players === players && match.predicted === predicted);

  await outcome(sim, ada.match.act("add", 1));
  assert.deepEqual(seen, [1]);
  assert.ok(match.state.map === state.map && match.players === players);
  assert.throws(() => match.state.map.walls.push(3), TypeError);
  stop();
  await outcome(sim, ada.match.act("add", 1));
  assert.deepEqual(seen, [1]);
});

test("events come by poll and to listeners, until their signal aborts", async () => {
  const [sim, ada, bo] = await start();
  assert.deepEqual(
    bo.match
      .poll()
      .flatMap((e) => (e.type === "joined" ? [e.player.name] : []))
      .sort(),
    ["Ada", "Bo", "Cy"],
  );
  const [heard, listening] = [[], new AbortController()];
  bo.match.on("action", (event) => heard.push(event), { signal: listening.signal });
  await outcome(sim, ada.match.act("add", 4));
  listening.abort();
  await outcome(sim, ada.match.act("note"));
  assert.deepEqual(heard, [{ type: "action", name: "add", payload: 4, from: ada.id }]);
  assert.deepEqual(
    bo.match.poll().map(({ name }) => name),
    ["add", "note"],
  );
  assert.deepEqual(bo.match.poll(), []);
});

test("a stream is smoothed between updates, and its other fields arrive exactly", async () => {
  const frame = (match, { name }) => name === "Bo" && match.streams.ship.publish({ x: match.time / 10, angle: 6, tag: 'é\n"😀' });
  const [sim, ada, bo] = await start({ frame, rate: 10 });
  sim.run(2000);
  const { value: newest, owner } = ada.match.streams.ship.get(bo.id);
  assert.deepEqual({ ...newest, x: 0, owner }, { x: 0, angle: 6, hull: 100, tag: 'é\n"😀', owner: bo.id });
  const [{ value, at }] = ada.match.streams.ship.smoothed();
  assert.ok(value.x < newest.x && Math.abs(value.x - at / 10) < 1, `${value.x} at ${at}, after ${newest.x}`);
  assert.ok(Math.abs(value.angle - 6) < 1e-3);
  assert.deepEqual(bo.match.streams.ship.others(), []);
});

test("messages reach all the others, or those who are named", async () => {
  const [sim, ada, bo, cy] = await start({ loss: 0.2 });
  const heard = { Ada: [], Bo: [], Cy: [] };
  for (const { name, match } of [ada, bo, cy]) match.messages.say.on((value, from) => heard[name].push([value, from]));
  ada.match.messages.say.send({ text: "all" });
  ada.match.messages.say.send("psst", cy.id);
  ada.match.messages.ping.send(1);
  sim.run(3000);
  const all = [{ text: "all" }, ada.id];
  assert.deepEqual(heard, { Ada: [], Bo: [all], Cy: [all, ["psst", ada.id]] });
});

test("a player's entity is moved, given, taken and ended", async () => {
  const [sim, ...peers] = await start();
  const [ada, bo, cy] = peers.map(({ match }) => match.entities.ball);
  const id = bo.spawn({ x: 1 });
  bo.update((ball) => (ball.colour = "blue"));
  assert.equal(await outcome(sim, bo.give(id, peers[0].id)), "ok");
  assert.deepEqual(ada.get(id).value, { x: 1, colour: "blue" });
  assert.throws(() => bo.publish(id, {}), { code: "not_owner" });

  const takes = [bo.take(id), cy.take(id)];
  assert.deepEqual([await outcome(sim, takes[0]), await outcome(sim, takes[1])].sort(), ["ok", "taken"]);
  const owner = peers.find((peer) => peer.id === ada.get(id).owner);
  assert.equal(await outcome(sim, owner.match.entities.ball.despawn(id)), "ok");
  assert.deepEqual(ada.all(), []);

  const shot = bo.launch({ x: 5 }, 1000);
  sim.until(() => cy.get(shot)?.value.x === 5);
  sim.until(() => !cy.get(shot));
});

function runWorld(match) {
  const { orc } = match.entities;
  match.simulate(({ length }, memory) => {
    if (memory.waves === 0) for (memory.waves++; orc.all().length < 5; ) orc.spawn({ vx: 10 });
    orc.update((value) => (value.x += (value.vx * length) / 1000));
  });
}

test("the host's world goes on under the next host, and a late joiner sees it", async () => {
  const [sim, ada, bo] = await start({ setup: runWorld });
  sim.run(2000);
  const before = bo.match.entities.orc.all();
  assert.throws(() => bo.match.entities.orc.spawn(), { code: "not_host" });
  ada.kill();
  sim.run(2000);
  const [di] = sim.start("Di");
  sim.until(() => di.match.entities.orc.all().every(({ value }) => value.x > before[0].value.x + 10));
  assert.deepEqual(
    di.match.entities.orc.all().map(({ id, owner }) => [id, owner]),
    before.map(({ id }) => [id, sim.host.id]),
  );
  assert.equal(before.length, 5);
});

test("admins control the room, and others cannot", async () => {
  const [sim, ada, bo, cy] = await start();
  assert.equal(await outcome(sim, bo.match.kick(cy.id)), "forbidden");
  assert.equal(await outcome(sim, bo.match.act("reset")), "forbidden");
  await outcome(sim, ada.match.setAdmin(bo.id, true));
  assert.equal(await outcome(sim, bo.match.act("reset")), "ok");
  await outcome(sim, bo.match.setGroup(cy.id, "spectator"));
  assert.equal(await outcome(sim, cy.match.act("add", 1)), "forbidden");

  await outcome(sim, bo.match.pause());
  assert.deepEqual([cy.match.paused, await outcome(sim, bo.match.act("add", 1))], [true, "paused"]);
  await outcome(sim, bo.match.resume());
  assert.deepEqual([await outcome(sim, bo.match.act("dash")), await outcome(sim, bo.match.act("dash"))], ["ok", "cooling_down"]);
  await outcome(sim, bo.match.rename("Bea"));
  assert.equal(cy.match.player(bo.id).name, "Bea");
  await outcome(sim, ada.match.handOver(bo.id));
  sim.until(() => cy.match.host === bo.id);

  await outcome(sim, ada.match.ban(cy.id));
  sim.until(() => cy.match.ended);
  assert.equal((await cy.match.closed).code, "banned");
  assert.equal(await outcome(sim, cy.match.act("add", 1)), "not_playing");
  await outcome(sim, ada.match.setOpen(false));
  assert.throws(() => sim.start("Di"), { code: "not_open" });
});

test("a player who restarts has the same seat and the whole state", async () => {
  const [sim, ada, bo] = await start();
  await outcome(sim, ada.match.act("add", 3));
  const [seat, lost] = [bo.match.player(bo.id).seat, bo.match.act("note")];
  bo.restart();
  assert.equal(await outcome(sim, lost), "unknown");
  assert.deepEqual([bo.match.state.count, bo.match.player(bo.id).seat], [3, seat]);
});

test("the side that loses a fork is told what was undone", async () => {
  const [sim, ada, bo, cy] = await start();
  sim.partition(cy);
  sim.run(6000);
  cy.match.act("add", 100);
  bo.match.act("add", 1);
  sim.until(() => cy.match.state.count === 100);
  sim.heal();
  sim.settle();
  const { undone } = cy.match.poll().find(({ type }) => type === "reset");
  assert.deepEqual(undone, [{ name: "add", payload: 100, resubmitted: false }]);
  assert.deepEqual([cy.match.state.count, ada.match.state.count], [1, 1]);
});

test("statistics show each link", async () => {
  const [sim, ada, bo] = await start();
  sim.run(3000);
  const { stalled, links } = ada.match.stats();
  assert.deepEqual([stalled, Object.keys(links).length, links[bo.id].route], [false, 2, "direct"]);
  assert.ok(Math.abs(links[bo.id].rtt - 80) < 20);
});

test("a save starts another match, and a bad one says so", async () => {
  const [sim, ada] = await start({ setup: runWorld });
  await outcome(sim, ada.match.act("add", 9));
  sim.run(1000);
  const save = ada.match.save();
  const [, , { match }] = await start({ save, setup: runWorld });
  assert.deepEqual([match.state.count, match.entities.orc.all().length], [9, 5]);

  for (const bad of [save.slice(0, 20), new Uint8Array(0)]) await assert.rejects(start({ save: bad }), { code: "bad_save" });
  await assert.rejects(start({ save: "text" }), /options\.save must be a Uint8Array/);
  const changed = defineGame({
    ...definition,
    entities: { ...definition.entities, ball: { value: { size: 1 }, takeable: true } },
  });
  await assert.rejects(simulate(changed, { save }), { code: "bad_save", message: /fields have changed/ });
});

test("bad input is named, and the match goes on", async () => {
  const [sim, ada, { match }] = await start();
  for (const [mistake, message] of [
    [() => match.act("fly"), /no action "fly"; it has add, dash/],
    [() => match.on("join", () => {}), /no event "join"/],
    [() => match.on("joined"), /a listener must be a function/],
    [() => match.streams.ship.publish({ y: 1 }), /streams\.ship was defined without the field "y"/],
    [() => match.streams.ship.publish({ x: Number.NaN }), /streams\.ship\.x must be a finite number/],
    [() => match.streams.ship.publish({ tag: "x".repeat(5000) }), /too large/],
    [() => match.messages.ping.send("x".repeat(5000)), /too large/],
    [() => match.messages.say.send(1, "Ada"), /Ada is not a player's id/],
    [() => match.messages.say.send(1, [1n]), /a player's id must be a string/],
    [() => match.kick(match.players[0]), /a player's id must be a string/],
    [() => match.entities.ball.give("1", 1n), /a player's id must be a string/],
    [() => match.entities.ball.get(7), /an entity's id must be a string/],
  ]) {
    assert.throws(mistake, { name: "PeerfrayError", message });
  }
  assert.equal(await outcome(sim, match.act("note", "x".repeat(20_000))), "too_large");
  match.messages.say.send("to nobody", []);
  assert.equal(await outcome(sim, match.act("add", 1)), "ok");
  assert.deepEqual(
    ada.match.poll().filter(({ type }) => type === "message"),
    [],
  );

  for (const options of [{ maxPlayers: 99 }, { rate: 1000 }, { rate: 0.5 }, { loss: 5 }, { seatHold: -1 }, { lags: 1 }]) {
    await assert.rejects(start(options), { name: "PeerfrayError" }, JSON.stringify(options));
  }
  await assert.rejects(host(game, {}), /players need somewhere to meet/);
  await assert.rejects(host(game, { relays: [1n] }), /options\.relays\[0\] must be a string/);
  await assert.rejects(host(game, { tracker: "http://127.0.0.1:1" }), { code: "load_failed", message: /peerfray\/testing/ });
});

test("what a game's own callback throws fails the test", async () => {
  const [sim, ada, bo] = await start();
  bo.match.on("action", () => assert.fail("from a listener"));
  ada.match.act("note");
  assert.throws(() => sim.settle(), /from a listener/);
});

test("a link is read as people paste it", () => {
  const invite = "ABCDEFGH#meet=wss://relay.example,secret";
  for (const link of [
    "http://a/b?c#join=ABCDEFGH%23meet%3Dwss://relay.example,secret",
    `http://a/#join=${encodeURIComponent(invite)}`,
  ]) {
    assert.equal(inviteIn(link), invite);
  }
  assert.equal(inviteIn("http://a/#top"), undefined);
});

test("a storm uses every part of a game, and follows from its seed", async () => {
  const frame = (match, { random }) => {
    match.streams.ship.publish({ x: random() });
    if (random() < 0.02) match.act("add", 1);
    if (random() < 0.02) match.messages.say.send("hello");
    if (random() < 0.002) match.entities.ball.spawn();
  };
  const options = { seed: 3, maxPlayers: 4, setup: runWorld, frame };
  const result = await storm(game, options);
  assert.ok(result.state.count > 0 && result.elections > 0, JSON.stringify(result));
  assert.deepEqual(await storm(game, options), result);
});
