import { seatColour } from "./colours.js";
import { element, onPress, setText, textElement } from "./dom.js";
import { addBubble } from "./draw-effects.js";
import { isGameKey } from "./input.js";

const MAX_LINES = 200;
const MAX_HINTS = 8;

const lines = element("lines", HTMLOListElement);
const field = element("text", HTMLInputElement);

/** What the player has typed, oldest first, and how far back the arrow keys have gone. @type {string[]} */
const history = [];
let recalled = 0;
/** The completions that Tab is stepping through. @type {string[]} */
let offered = [];

/**
 * The speaker is an element of its own, in a colour that no text can have.
 * @param {Line} line
 * @returns {void}
 */
export function addLine(line) {
  const item = textElement("li", "", `rgb(${line.colour.join(" ")})`);
  item.className = line.kind;
  if (line.kind !== "system" && line.kind !== "error") {
    if (line.kind !== "say" && line.kind !== "me") item.append(textElement("small", line.kind === "pm" ? `to ${line.to}` : line.kind), " ");
    item.append(textElement("b", line.from, seatColour(line.seat)), line.kind === "me" ? " " : ": ");
  }
  item.append(textElement("bdi", line.text));
  const atEnd = lines.scrollTop + lines.clientHeight >= lines.scrollHeight - 4;
  lines.append(item);
  while (lines.children.length > MAX_LINES) lines.children[0].remove();
  if (atEnd || document.activeElement !== field) lines.scrollTop = lines.scrollHeight;
  if (line.kind === "say") addBubble(line.id, line.text);
}

/** @returns {void} */
function offer() {
  offered = JSON.parse(peerfray.complete(field.value)) ?? [];
  setText("hints", offered.slice(0, MAX_HINTS).map((line) => line.trim()).join("   ") + (offered.length > MAX_HINTS ? "   …" : ""));
}

addEventListener("keydown", (event) => {
  if (!isGameKey(event) || event.target !== document.body) return;
  if (event.key === "Enter") event.preventDefault();
  if (event.key === "Enter" || event.key === "/") field.focus();
});
onPress("chat", () => field.focus());
onPress("close-chat", () => field.blur());
// Losing the focus would take the button away before its click.
element("close-chat", HTMLElement).addEventListener("mousedown", (event) => event.preventDefault());
element("arena", HTMLElement).addEventListener("pointerdown", () => field.blur());
field.addEventListener("input", offer);
for (const change of ["focus", "blur"]) field.addEventListener(change, () => (lines.scrollTop = lines.scrollHeight));

field.addEventListener("keydown", (event) => {
  if (event.key === "Escape") field.blur();
  if (event.key === "Tab" && offered.length > 0) {
    event.preventDefault();
    field.value = offered[(offered.indexOf(field.value) + 1) % offered.length];
    if (offered.length === 1) offer();
  }
  if (event.key === "ArrowUp" || event.key === "ArrowDown") {
    event.preventDefault();
    recalled = Math.max(0, Math.min(history.length, recalled + (event.key === "ArrowUp" ? 1 : -1)));
    field.value = history[history.length - recalled] ?? "";
    offer();
  }
});

element("say", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  peerfray.type(field.value);
  if (field.value) history.push(field.value);
  field.value = "";
  recalled = 0;
  offer();
  field.blur();
});
