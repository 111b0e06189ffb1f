// Makes each effect's sound from one oscillator.

/** @type {Record<HockeyEffect["Kind"], [wave: OscillatorType, fromHertz: number, toHertz: number, seconds: number]>} */
const SOUNDS = {
  shot: ["square", 420, 90, 0.07],
  dash: ["sine", 200, 520, 0.12],
  boards: ["triangle", 150, 70, 0.09],
  post: ["sine", 1400, 1350, 0.35],
  whistle: ["sine", 2300, 2500, 0.2],
  goal: ["sawtooth", 220, 440, 0.9],
  horn: ["sawtooth", 150, 140, 1.3],
};
const VOLUME = 0.12;

/** @type {AudioContext | undefined} */
let audio;
/**
 * The last of each kind, in case a rollback cancels it.
 * @type {Map<string, OscillatorNode>}
 */
const playing = new Map();

/**
 * @param {HockeyEffect} effect
 * @returns {void}
 */
export function play(effect) {
  if (effect.Cancelled) return playing.get(effect.Kind)?.stop();
  if (!navigator.userActivation?.hasBeenActive) return; // until then a browser plays nothing
  audio ??= new AudioContext();
  const [type, frequency, last, seconds] = SOUNDS[effect.Kind];
  const tone = new OscillatorNode(audio, { type, frequency });
  const fade = new GainNode(audio, { gain: VOLUME });
  const end = audio.currentTime + seconds;
  tone.frequency.exponentialRampToValueAtTime(last, end);
  fade.gain.exponentialRampToValueAtTime(VOLUME / 50, end);
  tone.connect(fade).connect(audio.destination);
  tone.start();
  tone.stop(end);
  playing.set(effect.Kind, tone);
}
