// The editor's controls that depend on the level: its tools, game, size and looks, its key, and a mistake in its text.
import { $, capitalised, choices, make } from "dom";

const LOOKS = ["Player", "Ground", "Background"];
const lookChoices = LOOKS.map(() => make("select"));
let tool = "ground";

$("looks").append(...LOOKS.map((name, place) => make("label", {}, name, lookChoices[place])));

export const chosenTool = () => tool;
export const chosenLooks = () => lookChoices.map((select) => +select.value);

export function show(level, wasRefused = false) {
  const choose = (name) => {
    tool = name;
    choices($("tools"), level.tools.map((each) => [each, capitalised(each)]), tool, choose);
  };
  choose(level.tools.includes(tool) ? tool : "ground");
  offer($("game-type"), level.games, level.game);
  ["width", "height"].forEach((side, axis) => {
    if (wasRefused || $(side) !== document.activeElement) $(side).value = level.size[axis] - 2;
  });
  $("looks").hidden = !level.looks.length;
  level.looks.forEach(([look, count], place) => offer(lookChoices[place], [...Array(count).keys()], look));
  $("key").replaceChildren(...level.key.map(([characters, meaning]) => make("span", {}, make("code", {}, characters), meaning)));
}

function offer(select, values, current) {
  if (select.length !== values.length) select.replaceChildren(...values.map((value) => new Option(value, value)));
  select.value = current;
}

export function showMistake(mistake) {
  $("mistake").hidden = !mistake;
  $("text").setAttribute("aria-invalid", !!mistake);
  $("mistake-text").textContent = mistake?.message ?? "";
  $("find-mistake").hidden = !mistake?.line;
  $("find-mistake").onclick = () => {
    const linesAbove = $("text").value.split("\n").slice(0, mistake.line - 1);
    const at = linesAbove.reduce((sum, line) => sum + line.length + 1, mistake.column - 1);
    $("text").setSelectionRange(at, at + 1);
    $("text").focus();
  };
}
