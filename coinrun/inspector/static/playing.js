// Playing the edited level with the arrow keys. The server plays each step.
import { ask } from "api";
import { $, STEP_MS, VERDICTS, sleep } from "dom";

const held = new Set();
const struck = new Set(); // so that a tap between two steps counts
let game = null;

for (const type of ["keydown", "keyup"]) {
  addEventListener(type, (event) => {
    if (event.key === "Escape") stopPlaying();
    if (!game || event.altKey || !event.key.startsWith("Arrow")) return;
    const key = event.key.slice("Arrow".length).toLowerCase();
    if (type === "keyup") held.delete(key);
    else for (const keys of [held, struck]) keys.add(key);
    event.preventDefault();
  });
}
addEventListener("blur", () => held.clear());

function setGame(next) {
  game = next;
  held.clear();
  $("game").hidden = !game;
  $("board").hidden = $("hint").hidden = !!game;
  $("play-it").textContent = game ? "Back to editing" : "Play it yourself";
}

export const stopPlaying = () => setGame(null);

export function playYourself(text) {
  setGame(game ? null : {});
  if (game) play(game, text);
}

async function play(own, text) {
  let actions = [];
  while (game === own) {
    const keys = [...new Set([...held, ...struck])];
    struck.clear();
    const [{ action, picture, ending }] = await Promise.all([ask("level/play", { text, actions, held: keys }), sleep(STEP_MS)]);
    actions.push(action);
    $("game-frame").src = picture;
    $("game-note").textContent = ending in VERDICTS ? `${VERDICTS[ending]} after ${actions.length} steps` : "Arrow keys move and jump. Esc goes back.";
    if (ending in VERDICTS) {
      actions = [];
      await sleep(1500);
    }
    if ($("editor").hidden) stopPlaying();
  }
}
