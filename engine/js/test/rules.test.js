import assert from "node:assert/strict";
import { test } from "node:test";
import { defineGame, refuse } from "peerfray";
import { simulate } from "peerfray/testing";

async function start(definition, options) {
  const sim = await simulate(defineGame({ name: "test", ...definition }), options);
  return [sim, ...sim.start("Ada", "Bo")];
}

/** Has a player do an action with this rule, and lets the match settle. */
async function play(run, state = { n: 0, list: [3, 1, 2] }) {
  const [sim, , bo] = await start({ state, actions: { roll: (...args) => run(...args, bo.match) } });
  bo.match.act("roll");
  sim.settle();
  return bo.match.state;
}

test("a throw refuses the action and changes nothing", async () => {
  const [sim, ada, bo] = await start({
    state: { gold: 5, bag: [] },
    entities: { pet: { value: { x: 0 } } },
    actions: {
      buy(state, { spawn }, price) {
        state.bag.push("pet");
        spawn("pet");
        state.gold -= price;
        if (state.gold < -10) throw new Error("far too dear");
        if (state.gold < 0) refuse("invalid", "You lack the gold");
      },
    },
  });
  const before = bo.match.state;
  assert.equal(bo.match.check("buy", 6).code, "invalid");
  assert.equal(bo.match.check("buy", 5), undefined);
  const [dear, dearer] = [bo.match.act("buy", 6), bo.match.act("buy", 99)];
  sim.settle();
  await assert.rejects(dear, { name: "PeerfrayError", code: "invalid", message: "You lack the gold" });
  await assert.rejects(dearer, { code: "refused", message: "far too dear" });
  assert.equal(bo.match.state, before);
  assert.deepEqual(ada.match.entities.pet.all(), []);

  const bought = bo.match.act("buy", 5);
  sim.settle();
  await bought;
  assert.deepEqual(ada.match.state, { gold: 0, bag: ["pet"] });
  assert.equal(ada.match.entities.pet.all()[0].owner, bo.id);
});

let calls = 0;
const swallowing = (work) => {
  try {
    work();
  } catch {}
};

for (const [name, run, message] of [
  ["Math.random", (s) => (s.n = Math.random()), /the action "roll" called Math\.random.*use the context's random/],
  ["Math.random, and hides the error", () => swallowing(Math.random), /the action "roll" called Math\.random/],
  ["Date.now", (s) => (s.n = Date.now()), /"roll" called Date\.now/],
  ["new Date", (s) => (s.n = new Date().getHours()), /"roll" called new Date/],
  ["performance.now", (s) => (s.n = performance.now()), /"roll" called performance\.now/],
  ["crypto", (s) => (s.n = crypto.randomUUID()), /"roll" called crypto\.randomUUID/],
  ["a variable outside it", (s) => (s.n = calls++), /"roll" gave two results/],
  ["a random comparison", (s, { random }) => s.list.sort(() => random() - 0.5), /"roll" sorted at random.*shuffle/],
  ["a boolean comparison", (s) => s.list.sort((a, b) => a > b), /"roll" sorted by a comparison that returns a boolean/],
  ["await", async () => {}, /"roll" failed: a rule cannot be async/],
  ["a missing property", (s) => s.nothing.here++, /"roll" failed: .*undefined/],
  ["match.act", (_s, _c, _p, match) => match.act("roll"), /the action "roll" used the match/],
  ["match.state", (_s, _c, _p, match) => match.state, /the action "roll" used the match/],
]) {
  test(`a rule that uses ${name} is caught and named`, () => assert.rejects(play(run), { message }));
}

test("a hook that calls Math.random is caught and named", async () => {
  await assert.rejects(start({ state: { n: 0 }, joined: (s) => (s.n = Math.random()) }), /the hook joined called Math\.random/);
});

test("a judgement of false is no answer", () =>
  assert.rejects(start({ approve: () => false }), /the hook approve failed: it returned false/));

test("a player that a rule stores is the same on every peer", async () => {
  const { keys } = await play((s, { player, players }) => (s.keys = [player, ...players].map((p) => Object.keys(p).join())));
  assert.deepEqual(keys, Array(3).fill("admin,id,name,seat"));
});

const circle = {};
circle.next = circle;

for (const [value, problem] of [
  [new Map(), "is a Map"],
  [new Date(0), "is a Date"],
  [new (class Sword {})(), "is a Sword"],
  [() => {}, "is a function"],
  [Number.NaN, "is NaN"],
  [1n, "is a bigint"],
  [[undefined], "[0] is undefined"],
  [circle, ".next.next contains itself"],
]) {
  test(`a value that ${problem} is named by its path`, async () => {
    const said = (error) =>
      error.code === "unshareable" && error.message.replace("item ", "item").includes(`state.list[3].item${problem}`);
    await assert.rejects(
      play((s) => s.list.push({ item: value })),
      said,
    );
  });
}

test("a payload or a first state that cannot be shared is named by its path", async () => {
  assert.throws(() => defineGame({ name: "test", state: { "a b": [new Set()] } }), /state\["a b"\]\[0\] is a Set/);
  const [, ada] = await start({ actions: { go() {} } });
  assert.throws(() => ada.match.act("go", { to: { x: Infinity } }), /payload\.to\.x is Infinity/);
});

test("the order in which keys were written does not show", async () => {
  const first = await play((s) => Object.assign(s, { b: { y: 1, x: 2 }, a: 1 }), { z: 0, c: 0 });
  const second = await play((s) => Object.assign(s, { a: 1, b: { x: 2, y: 1 } }), { c: 0, z: 0 });
  assert.equal(JSON.stringify(first), '{"a":1,"b":{"x":2,"y":1},"c":0,"z":0}');
  assert.equal(JSON.stringify(second), JSON.stringify(first));
});

test("randomness follows from the seed, and is the same on every peer", async () => {
  const deal = async (seed) => {
    const draw = (s, { random, shuffle }) => s.rolls.push(random(), shuffle([..."abcdefghij"]).join(""));
    const [sim, ada, bo] = await start({ state: { rolls: [] }, actions: { draw } }, { seed });
    ada.match.act("draw");
    ada.match.act("draw");
    sim.settle();
    assert.deepEqual(bo.match.state, ada.match.state);
    return ada.match.state.rolls;
  };
  const rolls = await deal(1);
  assert.equal(new Set(rolls).size, 4);
  assert.equal([...rolls[1]].sort().join(""), "abcdefghij");
  assert.deepEqual(await deal(1), rolls);
  assert.notDeepEqual(await deal(2), rolls);
});

test("any edits to the state leave what they would leave of plain objects", async () => {
  const value = (random) => [1, "a", null, { k: [1, { z: 2 }] }, [3, [4]], {}][Math.floor(random() * 6)];
  const edit = (root, seed) => {
    const random = () => {
      seed = (seed * 48271) % 2147483647;
      return seed / 2147483647;
    };
    const pick = (list) => list[Math.floor(random() * list.length)];
    for (let edits = 0; edits < 6; edits++) {
      let at = root;
      for (let next = at; typeof next === "object" && next && random() < 0.9; next = at[pick(Object.keys(at).sort())]) at = next;
      const [key, other] = [pick([..."dcba"]), pick([..."dcba"])];
      const ofArrays = [
        () => at.push(value(random)),
        () => at.unshift(value(random), value(random)),
        () => at.splice(random() * at.length, 1),
        () => at.reverse(),
        () => at.push(...at.splice(0, 1)),
        () => (at.length >>= 1),
      ];
      const ofObjects = [
        () => (at[key] = value(random)),
        () => (at[key] = value(random)),
        () => delete at[key],
        () => ([at[key], at[other]] = [at[other] ?? 0, at[key] ?? 0]),
        () => (at[key] = Array.isArray(at[key]) ? at[key].filter(Boolean) : { ...(at[key] === "a" ? {} : at[key]) }),
      ];
      pick(Array.isArray(at) ? ofArrays : ofObjects)();
    }
  };
  const [sim, ada] = await start({ state: {}, actions: { edit: (state, _, seed) => edit(state, seed) } });
  const model = {};
  for (let seed = 1; seed <= 200; seed++) {
    const [before, copy] = [ada.match.state, structuredClone(ada.match.state)];
    edit(model, seed * 7919);
    ada.match.act("edit", seed * 7919);
    sim.until(() => ada.match.predicted === ada.match.state);
    assert.deepEqual(ada.match.state, model, `seed ${seed}`);
    assert.deepEqual(before, copy);
  }
});

test("a timer fires once, at its time, though the host dies", async () => {
  const [sim, ada, bo] = await start({
    state: { fuse: null, blasts: [] },
    actions: { light: (s, { time }) => (s.fuse = time + 3000.5) },
    deadline: (s) => s.fuse,
    tick(s, { time }) {
      s.blasts.push(time - s.fuse);
      s.fuse = null;
    },
  });
  bo.match.act("light");
  sim.settle();
  ada.kill();
  sim.run(6000);
  const [late, ...others] = bo.match.state.blasts;
  assert.ok(late >= 0 && late < 50 && others.length === 0, String(bo.match.state.blasts));
});

test("hooks follow a player in and out, and approve turns one away", async () => {
  const note =
    (what) =>
    (s, { player }) =>
      s.log.push(`${what} ${player.name}`);
  const approve = (_, { player }) => player.name !== "Cy" || refuse("unwelcome");
  const hooks = { approve, joined: note("joined"), left: note("left"), released: note("released") };
  const [sim, ada, bo] = await start({ state: { log: [] }, ...hooks }, { silenceLimit: 1000, seatHold: 1000 });
  assert.throws(() => sim.start("Cy"), { code: "unwelcome" });
  bo.match.leave();
  sim.until(() => ada.match.state.log.length === 4);
  assert.deepEqual(ada.match.state.log, ["joined Ada", "joined Bo", "left Bo", "released Bo"]);
});

test("admit sees streams and entities as the host has them", async () => {
  const [sim, ada, bo] = await start({
    streams: { at: { x: 0 } },
    entities: { gem: { value: { x: 0 } } },
    actions: {
      pick: {
        admit: (_, { stream, entity, player }, id) => stream("at", player.id)?.x === entity("gem", id)?.value.x || refuse("far"),
        run: (_, { despawn }, id) => despawn("gem", id),
      },
    },
  });
  const gem = ada.match.entities.gem.spawn({ x: 7 });
  sim.settle();
  const far = bo.match.act("pick", gem);
  sim.settle();
  await assert.rejects(far, { code: "far" });
  bo.match.streams.at.publish({ x: 7 });
  sim.run(500);
  const near = bo.match.act("pick", gem);
  sim.settle();
  await near;
  assert.equal(ada.match.entities.gem.get(gem), undefined);
});

test("a mistake in a definition is named", () => {
  for (const [definition, message] of [
    [{ name: "" }, /needs a name/],
    [{ action: {} }, /the game has no "action"; it has .*actions/],
    [{ state: [] }, /state must be an object/],
    [{ actions: { go: 1 } }, /actions\.go must be an object, not 1/],
    [{ actions: { go: { run() {}, cooldown: "1s" } } }, /actions\.go\.cooldown must be a number/],
    [{ streams: { at: [0, 0] } }, /streams\.at must be an object/],
    [{ entities: { orc: { value: {}, owner: "world" } } }, /entities\.orc\.owner must be one of/],
    [{ world: { rate: 0.5 } }, /world\.rate must be a whole number/],
    [{ tick() {} }, /deadline and tick go together/],
  ]) {
    assert.throws(() => defineGame({ name: "test", ...definition }), { code: "invalid", message });
  }
});
