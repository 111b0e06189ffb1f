// The workloads of the benchmarks in demo/e2e. Times are in milliseconds.

import { defineGame, host, join, message } from "peerfray";

/** An item takes 50 bytes of JSON. */
const item = (i) => ({ id: 100_000 + i, name: "sword", price: 100, sold: 0 });

function gameOf(kilobytes) {
  return defineGame({
    name: "bench",
    state: { items: Array.from({ length: kilobytes * 20 }, (_, i) => item(i)) },
    actions: {
      index: ({ items }, _, i) => items[i % items.length].sold++,
      search: ({ items }, _, i) => items.find(({ id }) => id === 100_000 + (i % items.length)).sold++,
    },
    streams: { cursor: { x: 0, y: 0 } },
    messages: { say: message() },
    entities: { orc: { value: { x: 0, y: 0, angle: 0, hp: 10, kind: "grunt" }, owner: "host" } },
    world: { rate: 30 },
  });
}

const frame = () => new Promise(requestAnimationFrame);
const mean = (times) => times.reduce((sum, time) => sum + time) / times.length;
const p95 = (times) => times.sort((a, b) => a - b)[Math.floor(0.95 * times.length)];

/** Runs some work in each frame, and returns what it took once the compiler has had time to warm up. */
async function timed(work, warmUp = 120, frames = 300) {
  const times = [];
  for (let i = 0; i < warmUp + frames; i++) {
    await frame();
    times.push(await work(i));
  }
  return { mean: mean(times.slice(warmUp)), p95: p95(times.slice(warmUp)) };
}

function stopwatch(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

let match;

/** Founds a match whose orcs all move, and returns its link. With churn one is replaced in each frame. */
export async function found(tracker, kilobytes, orcs, churn) {
  match = await host(gameOf(kilobytes), { tracker });
  const { orc } = match.entities;
  let count = 0;
  match.simulate(({ time }) => {
    for (; count < orcs; count++) orc.spawn({ x: count });
    orc.update((value) => Object.assign(value, { y: 100 * Math.sin(time / 1000 + value.x), angle: time / 1000 }));
    if (churn && count--) orc.despawn(orc.all()[0].id);
  });
  return match.link;
}

export async function enter(link, kilobytes) {
  match = await join(gameOf(kilobytes), link);
}

/** Times what a frame does to draw the orcs: the poll that takes their updates in, and the read. */
export async function read(orcs) {
  while (match.entities.orc.all().length < orcs) await frame();
  const reads = [];
  const whole = await timed(() =>
    stopwatch(() => {
      match.poll();
      reads.push(stopwatch(match.entities.orc.smoothed));
    }),
  );
  return { read: mean(reads.slice(-300)), "poll+read": whole.mean, "poll+read-p95": whole.p95 };
}

/** Times an action on a host that is alone, from its submission and prediction until the state shows it. */
export async function act(name) {
  const { mean, p95 } = await timed(async (i) => {
    const [before, start] = [match.state, performance.now()];
    match.act(name, i * 7919);
    match.predicted;
    for (match.poll(); match.state === before; match.poll()) await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - start;
  });
  return { [name]: mean, [`${name}-p95`]: p95 };
}

/**
 * Uses every part of the bridge in every frame, with five actions and messages a second, until the page closes.
 * It starts with one in every frame, until there have been as many as the engine remembers.
 */
export function play(remembered) {
  const step = (i) => {
    match.poll();
    match.streams.cursor.publish({ x: i });
    match.streams.cursor.smoothed();
    match.entities.orc.smoothed();
    if (i < remembered || i % 12 === 0) {
      match.act("index", i);
      match.messages.say.send({ i });
    }
    match.predicted;
    requestAnimationFrame(() => step(i + 1));
  };
  step(0);
}

/** Returns how many actions have been confirmed. */
export const sold = () => match.state.items.reduce((sum, { sold }) => sum + sold, 0);
