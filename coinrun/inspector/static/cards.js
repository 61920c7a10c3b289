// An episode as a small map in the list.
import * as address from "address";
import { ask } from "api";
import { $, make, verdict } from "dom";
import { evaluation, isOver, onNews } from "evaluation";
import { drawMap, drawPath, valueRange } from "maps";

const elements = new Map();
const painters = [];
let range; // one for every map

onNews(() => {
  if (!evaluation.cards.length || (range && !isOver())) return;
  range = valueRange(evaluation.cards);
  for (const paint of painters) paint();
});

export function cardElement(card) {
  if (!elements.has(card.key)) elements.set(card.key, build(card));
  return elements.get(card.key);
}

function build(card) {
  const map = make("svg");
  const length = make("span", { class: "muted length" }, `${card.length} steps`);
  const title = make("p", {}, make("b", {}, `#${card.key}`), length, verdict(card.ending));
  const level = make("span", {}, card.difficulty ? `difficulty ${card.difficulty}` : card.level);
  const below = make("p", { class: "muted" }, make("span", { class: "fall" }, card.fall === null ? "" : `value fell ${card.fall.toFixed(1)}`), level);
  const button = make("button", { title: `level ${card.level}` }, map, title, below);
  button.onclick = () => {
    $("cards").querySelector(".opened")?.classList.remove("opened");
    button.classList.add("opened");
    address.go("episode", { key: card.key });
  };
  ask(`thumbnail/${card.key}`).then((thumbnail) => {
    const paint = () => {
      drawMap(map, thumbnail);
      drawPath(map, thumbnail.path, card.ending, range);
    };
    painters.push(paint);
    paint();
  });
  return button;
}
