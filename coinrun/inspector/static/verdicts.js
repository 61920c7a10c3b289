// What the solver and the agent make of the editor's level.
import * as address from "address";
import { ask, oneAtATime } from "api";
import { board } from "board";
import { $, VERDICTS, make } from "dom";
import { evaluation, until } from "evaluation";
import { drawPath, valueRange } from "maps";

let level;

export function judge(next) {
  level = next;
  $("winnable").className = "muted";
  $("winnable").textContent = "The solver is searching…";
  $("time-limit").textContent = `The time limit is ${level.time_limit.toLocaleString("en")} steps.`;
  $("tries").replaceChildren();
  $("share").textContent = evaluation.count ? "The agent is trying…" : "Level editor";
  solve();
  if (evaluation.count) tryIt();
}

const solve = oneAtATime(async () => {
  const asked = level;
  const { verdict, steps } = await ask("level/solve", { text: asked.text });
  if (asked !== level) return;
  [$("winnable").className, $("winnable").textContent] = {
    won: ["good", `The solver wins in ${steps} steps.`],
    no_way: ["bad", "There is no way to win within the time limit."],
    gave_up: ["", "The solver gave up. There may still be a way to win."],
  }[verdict];
});

const tryIt = oneAtATime(async () => {
  await until(() => evaluation.agents.length);
  const asked = level;
  const { cards, refusal } = await ask("level/tries", { text: asked.text });
  if (asked !== level) return;
  $("share").textContent = refusal ?? `The agent solves ${cards.filter((card) => card.ending === "coin").length} of ${cards.length} tries`;
  if (refusal) return;
  for (const old of board.querySelectorAll(".path, .end")) old.remove();
  for (const card of cards) drawPath(board, card.path, card.ending, valueRange(cards));
  $("tries").replaceChildren(...cards.map(tryButton));
});

function tryButton({ key, ending, length }) {
  const title = `${VERDICTS[ending]} after ${length} steps: click to watch`;
  const onclick = () => address.go("episode", { key });
  return make("button", { class: ending === "coin" ? "good" : "bad", title, onclick }, ending === "coin" ? "✓" : "✗");
}
