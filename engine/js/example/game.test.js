import assert from "node:assert/strict";
import { test } from "node:test";
import { simulate, storm } from "peerfray/testing";
import { game } from "./game.js";

test("one of two players gets the coin, though the host dies", async () => {
  const sim = await simulate(game, { lag: 80, loss: 0.05 });
  const [host, ada, bo] = sim.start("Host", "Ada", "Bo");

  const grabs = [ada.match.act("grab", 0), bo.match.act("grab", 0)];
  host.kill();
  sim.settle();

  const outcomes = await Promise.allSettled(grabs);
  assert.deepEqual(outcomes.map(({ status }) => status).sort(), ["fulfilled", "rejected"]);
  assert.deepEqual(Object.values(bo.match.state.scores), [1]);
});

test("every coin is scored once, whatever goes wrong", async () => {
  const { state } = await storm(game, {
    seed: 1,
    frame: (match, bot) => bot.random() < 0.02 && match.act("grab", match.state.coin.id),
  });
  assert.ok(state && state.coin.id > 0);
  const scored = Object.values(state.scores).reduce((sum, score) => sum + score);
  assert.equal(scored, state.coin.id);
});
