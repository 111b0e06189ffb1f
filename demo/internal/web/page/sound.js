// Every sound is a sweep of one oscillator, so the page has nothing to download.

import { onPress, setText, stored } from "./dom.js";

const EARSHOT = 900;
/** No more sounds than this start in one frame. */
const MAX_VOICES = 4;

/** @typedef {[shape: OscillatorType, fromHertz: number, toHertz: number, seconds: number, volume: number]} Sweep */

/** By a sight's kind or, for a shot, its weapon. @type {Record<string, Sweep | undefined>} */
const SOUNDS = {
  pulse: ["square", 880, 330, 0.08, 0.04],
  spread: ["square", 620, 200, 0.11, 0.05],
  lance: ["sawtooth", 1500, 140, 0.22, 0.06],
  missile: ["sawtooth", 160, 520, 0.3, 0.06],
  titan: ["sawtooth", 70, 300, 0.5, 0.09],
  impact: ["triangle", 260, 90, 0.07, 0.12],
  explosion: ["sawtooth", 130, 24, 0.6, 0.16],
  pickup: ["sine", 520, 1250, 0.14, 0.12],
  taunt: ["square", 330, 480, 0.25, 0.04],
  goal: ["triangle", 440, 880, 0.4, 0.14],
};

let muted = stored("muted") === "yes";
/** A browser allows none before the player has done something. @type {AudioContext | undefined} */
let audio;

for (const gesture of ["keydown", "pointerup"]) addEventListener(gesture, () => void (audio ??= new AudioContext()).resume());

/** @returns {void} */
export function toggleSound() {
  muted = !muted;
  stored("muted", muted ? "yes" : "no");
  setText("sound", muted ? "Sound off" : "Sound on");
}

onPress("sound", toggleSound);
setText("sound", muted ? "Sound off" : "Sound on");

/**
 * @param {string} name
 * @param {number} [loudness] from 0 to 1
 * @returns {void}
 */
export function play(name, loudness = 1) {
  const sweep = SOUNDS[name];
  if (!sweep || muted || audio?.state !== "running" || document.hidden || loudness <= 0) return;
  const [type, from, to, seconds, volume] = sweep;
  const tone = new OscillatorNode(audio, { type });
  const fader = new GainNode(audio);
  tone.connect(fader).connect(audio.destination);
  const end = audio.currentTime + seconds;
  tone.frequency.setValueAtTime(from, audio.currentTime).exponentialRampToValueAtTime(to, end);
  fader.gain.setValueAtTime(volume * loudness, audio.currentTime).exponentialRampToValueAtTime(0.0001, end);
  tone.start();
  tone.stop(end);
}

/**
 * @param {MatchView} match
 * @returns {void}
 */
export function playSights({ sights, ships }) {
  const own = ships.find((ship) => ship.own);
  for (const sight of sights.slice(0, MAX_VOICES)) {
    play(sight.kind === "shot" ? sight.label : sight.kind, own ? 1 - Math.hypot(sight.x - own.x, sight.y - own.y) / EARSHOT : 0.4);
  }
}
