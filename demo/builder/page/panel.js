// Everything but the map: the funds, the styles, the switches, the players and the warnings.

import { byId, EDGE_COLOURS, inputById, money, playerColour, SURFACE_COLOURS } from "./ui.js";

const KEEP = 255;
const NOTICE_MS = 4000;

let refusal = { text: "", until: 0 };
let paused = false;
/** The players as last listed, so that the list is rebuilt only when it changes. */
let listed = "";

inputById("sandbox").addEventListener("click", (event) => builder.sandbox(/** @type {HTMLInputElement} */ (event.target).checked));
byId("pause").addEventListener("click", () => (paused ? builder.resume() : builder.pause()));
byId("sign-text").addEventListener("focus", () => (inputById("sign-tool").checked = true));
byId("dismiss").addEventListener("click", () => builder.dismiss());
for (const button of document.querySelectorAll(".save")) button.addEventListener("click", download);

/** @returns {void} */
function download() {
  const save = builder.save();
  if (!save.length) return;
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob([save])), download: "park.save" });
  link.click();
  URL.revokeObjectURL(link.href);
}

/**
 * @param {string} name
 * @param {ParkStyle[]} styles
 * @param {string[]} colours
 * @param {number} first the choice to start with
 * @returns {void}
 */
function offerStyles(name, styles, colours, first) {
  for (const value of [KEEP, ...styles.keys()]) {
    const label = document.createElement("label");
    const swatch = document.createElement("i");
    const style = styles[value];
    swatch.style.background = colours[value] ?? "";
    label.append(
      Object.assign(document.createElement("input"), { type: "radio", name, value, checked: value === first }), " ", swatch,
      style?.Name ?? "keep", " ", Object.assign(document.createElement("small"), { textContent: style ? money(style.Price) : "" }),
    );
    byId(`${name}s`).append(label);
  }
}

/**
 * @param {ParkPlayer} player
 * @returns {string}
 */
function describe({ Self, Host, Last, Position, Spent }) {
  const last = Last && `${Last}${Position ? ` at ${Position.X}, ${Position.Y}` : ""}`;
  return [Self && "you", Host && "host", last, Spent && `spent ${money(Spent)}`].filter(Boolean).join(" · ");
}

/**
 * @param {ParkPlayer[]} players
 * @returns {void}
 */
function listPlayers(players) {
  const now = JSON.stringify(players.map((player) => [player.Name, describe(player)]));
  if (now === listed) return;
  listed = now;
  byId("players").replaceChildren(...players.map((player) => {
    const row = document.createElement("li");
    const name = Object.assign(document.createElement("b"), { textContent: player.Name });
    name.style.color = playerColour(player.Seat);
    row.append(name, " ", Object.assign(document.createElement("small"), { textContent: describe(player) }));
    return row;
  }));
}

/**
 * @param {string} id
 * @param {string} text hides the element if it is empty
 * @returns {void}
 */
function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
  byId(id).hidden = text === "";
}

/**
 * @param {ParkScene} scene
 * @param {ParkTool | null} tool
 * @returns {void}
 */
export function showPanel(scene, tool) {
  if (!byId("surfaces").querySelector("input")) {
    offerStyles("surface", scene.Surfaces, SURFACE_COLOURS, 1);
    offerStyles("edge", scene.Edges, EDGE_COLOURS, KEEP);
    inputById("sign-text").maxLength = scene.MaxSignText;
  }
  paused = scene.Paused;
  for (const text of scene.Notices ?? []) refusal = { text, until: performance.now() + NOTICE_MS };
  const state = scene.Stalled ? "The host is out of reach. Choosing another…" : paused ? "Paused" : "";
  say("notice", performance.now() < refusal.until ? refusal.text : state);
  say("price", tool ? scene.Refusal || (scene.Sandbox ? "Free" : money(scene.Price)) : "");
  say("cash", scene.Sandbox ? "Sandbox" : money(scene.Cash));
  say("land", money(scene.LandPrice));
  say("sign-price", money(scene.SignPrice));
  say("pause", paused ? "Resume" : "Pause");
  say("warnings", (scene.Warnings ?? []).join("\n"));
  say("problem", `${scene.Problem} ${scene.Unsaved ? "It is lost when the last player leaves." : "It has not changed since it was saved."}`);
  byId("warned").hidden = !scene.Warnings;
  byId("unkept").hidden = !scene.Problem;
  byId("price").className = scene.Refusal ? "refused" : "";
  byId("invite").hidden = !scene.Invite.startsWith("http"); // with no member that serves a page, it is a bare code
  byId("invite").setAttribute("href", byId("invite").hidden ? "" : scene.Invite);
  inputById("sandbox").checked = scene.Sandbox;
  listPlayers(scene.Players);
}
