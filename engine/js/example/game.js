import { defineGame, refuse } from "peerfray";

export const game = defineGame({
  name: "coins",
  state: { coin: { id: 0, x: 50, y: 50 }, scores: /** @type {Record<string, number>} */ ({}) },
  streams: { cursor: { x: 0, y: 0 } },
  actions: {
    grab(state, { player, random }, /** @type {number} */ id) {
      if (id !== state.coin.id) refuse("too_late"); // of all who grab at once, exactly one wins
      state.scores[player.id] = (state.scores[player.id] ?? 0) + 1;
      state.coin = { id: id + 1, x: 10 + random() * 80, y: 20 + random() * 70 };
    },
  },
});
