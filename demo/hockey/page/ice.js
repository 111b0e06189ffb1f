// Draws the rink and what is on it.

const TEAM_COLOURS = ["#e0453c", "#2478d8"];
const INK = "#16202c";
/** The room round the rink, in its own units. */
const MARGIN = 12;
const TRAIL_FRAMES = 8;
const RIPPLE_MS = 350;

export class Ice {
  #canvas;
  #pen;
  #rink;
  /** @type {HockeyPoint[]} */
  #trail = [];
  /** @type {{at: HockeyPoint, size: number, since: number}[]} */
  #ripples = [];

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {HockeyRink} rink
   */
  constructor(canvas, rink) {
    this.#canvas = canvas;
    this.#pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.#rink = rink;
  }

  /**
   * @param {PointerEvent} event
   * @returns {HockeyPoint}
   */
  locate(event) {
    const at = this.#pen.getTransform().inverse().transformPoint({ x: event.offsetX * devicePixelRatio, y: event.offsetY * devicePixelRatio });
    return { X: at.x, Y: at.y };
  }

  /**
   * @param {HockeyEffect} effect
   * @param {number} now
   * @returns {void}
   */
  ripple(effect, now) {
    if (!effect.Cancelled) this.#ripples.push({ at: effect.At, size: effect.Kind === "goal" ? 260 : 36, since: now });
  }

  /**
   * @param {HockeyScene} scene
   * @param {number} now
   * @returns {void}
   */
  draw(scene, now) {
    this.#fit();
    this.#drawRink();
    this.#ripples = this.#ripples.filter(({ since }) => now - since < RIPPLE_MS);
    for (const { at, size, since } of this.#ripples) {
      const age = (now - since) / RIPPLE_MS;
      this.#ring(at, this.#rink.puck + size * age, `rgb(255 170 30 / ${1 - age})`, 4);
    }
    this.#trail = [scene.Puck, ...this.#trail].slice(0, TRAIL_FRAMES);
    this.#trail.forEach((at, age) => this.#disc(at, this.#rink.puck - age, age ? "#16202c18" : INK));
    scene.Skaters.forEach((skater) => this.#drawSkater(skater));
    scene.Skaters.forEach((skater) => this.#label(skater));
  }

  /** @returns {void} */
  #fit() {
    const canvas = this.#canvas;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const { halfLength, halfWidth, net } = this.#rink;
    const scale = Math.min(width / 2 / (halfLength + net + MARGIN), height / 2 / (halfWidth + MARGIN));
    this.#pen.reset();
    this.#pen.setTransform(scale, 0, 0, scale, width / 2, height / 2);
  }

  /** @returns {void} */
  #drawRink() {
    const pen = this.#pen;
    const { halfLength, halfWidth, corner, halfMouth, net } = this.#rink;
    pen.beginPath();
    pen.roundRect(-halfLength, -halfWidth, 2 * halfLength, 2 * halfWidth, corner);
    Object.assign(pen, { fillStyle: "#eef6fb", strokeStyle: "#8fa6bb", lineWidth: 12 });
    pen.stroke();
    pen.fill();
    pen.fillStyle = "#c3d4e2";
    pen.fillRect(-2, -halfWidth, 4, 2 * halfWidth);
    this.#ring({ X: 0, Y: 0 }, 70, "#c3d4e2", 4);
    TEAM_COLOURS.forEach((colour, team) => {
      const side = 2 * team - 1;
      pen.fillStyle = "#dbe7f0";
      pen.fillRect(side * halfLength, -halfMouth, side * net, 2 * halfMouth);
      pen.fillStyle = `${colour}30`;
      pen.fillRect((side * halfLength) / 3 - 3, -halfWidth, 6, 2 * halfWidth);
      pen.beginPath();
      pen.arc(side * halfLength, 0, halfMouth, (side * Math.PI) / 2, (-side * Math.PI) / 2);
      pen.fill();
      Object.assign(pen, { strokeStyle: colour, lineWidth: 5, lineJoin: "round" });
      pen.beginPath();
      for (const [depth, y] of [[0, -1], [net, -1], [net, 1], [0, 1]]) pen.lineTo(side * (halfLength + depth), y * halfMouth);
      pen.stroke();
    });
  }

  /**
   * @param {HockeySkater} skater
   * @returns {void}
   */
  #drawSkater(skater) {
    const radius = this.#rink.skater;
    this.#disc(skater.At, radius, TEAM_COLOURS[skater.Team] + (skater.Name && !skater.Silent ? "" : "a0"));
    this.#ring(skater.At, radius - 1, skater.Shoots ? "#fff" : INK, 2.5);
    if (skater.Own) this.#ring(skater.At, radius + 5, "#f5a400", 4, 1 - skater.Recovery);
  }

  /**
   * @param {HockeySkater} skater
   * @returns {void}
   */
  #label(skater) {
    const pen = this.#pen;
    const radius = this.#rink.skater;
    Object.assign(pen, { font: "600 15px system-ui, sans-serif", textAlign: "center", textBaseline: "middle", fillStyle: "#fff" });
    if (skater.Goals) pen.fillText(`${skater.Goals}`, skater.At.X, skater.At.Y + 1);
    pen.fillStyle = INK;
    const below = skater.At.Y < this.#rink.halfWidth - 3 * radius ? 1 : -1;
    pen.fillText(skater.Name + (skater.Silent ? " (away)" : ""), skater.At.X, skater.At.Y + below * (radius + 18), 160);
  }

  /**
   * @param {HockeyPoint} at
   * @param {number} radius
   * @param {string} colour
   * @returns {void}
   */
  #disc(at, radius, colour) {
    this.#pen.fillStyle = colour;
    this.#pen.beginPath();
    this.#pen.arc(at.X, at.Y, radius, 0, 2 * Math.PI);
    this.#pen.fill();
  }

  /**
   * @param {HockeyPoint} at
   * @param {number} radius
   * @param {string} colour
   * @param {number} width
   * @param {number} [share] of a whole turn
   * @returns {void}
   */
  #ring(at, radius, colour, width, share = 1) {
    Object.assign(this.#pen, { strokeStyle: colour, lineWidth: width });
    this.#pen.beginPath();
    this.#pen.arc(at.X, at.Y, radius, -Math.PI / 2, (2 * share - 0.5) * Math.PI);
    this.#pen.stroke();
  }
}
