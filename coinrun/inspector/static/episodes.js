// The score, and every episode as a small map.
import { ask } from "api";
import { $, choices, make, verdict } from "dom";
import { drawMap, drawPath, valueRange } from "maps";

const PAGE = 30;
const FILTERS = { all: "All", failed: "Failed", monster: "Monster", lava: "Lava", time: "Out of time", coin: "Solved" };
const cards = [];
const drawn = new Map();
let filter = "all";
let room = PAGE;
let summary;
let open;

const passes = (card, name) => name === "all" || card.ending === name || (name === "failed" && card.ending !== "coin");
const isOver = () => "solved" in summary.score;

export function setUp(openEpisode) {
  open = openEpisode;
  $("difficulty").onchange = $("order").onchange = () => list(PAGE);
  $("more").onclick = () => list(room + PAGE);
}

export function update(latest) {
  summary = latest;
  cards.push(...summary.cards);
  const { solved, blind, layouts, goal } = summary.score;
  const [share, interval] = solved?.split(/ (.*)/) ?? [];
  $("solved").textContent = solved ? `${share} solved` : summary.agents.length ? "Playing…" : "Loading…";
  $("interval").textContent = solved
    ? `of ${summary.count.toLocaleString("en")} episodes ${interval}`
    : summary.agents.length ? `${cards.length} of ${summary.count} episodes` : "the agent takes a few seconds";
  $("progress").hidden = isOver();
  if (cards.length) $("progress").value = cards.length / summary.count;
  const { levels, taught, before } = summary.about;
  const facts = Object.entries({ levels, taught, before, blind, layouts, goal }).filter(([, text]) => text);
  $("facts").replaceChildren(...facts.flatMap(([name, text]) => [make("dt", {}, name), make("dd", {}, text)]));
  for (const difficulty of new Set(cards.map((card) => card.difficulty).filter(Boolean))) {
    const options = [...$("difficulty").options];
    if (options.some((option) => +option.value === difficulty)) continue;
    $("difficulty").add(new Option(difficulty, difficulty), options.find((option) => +option.value > difficulty));
  }
  if (summary.cards.length || isOver() || !cards.length) list(room);
  return cards.length;
}

function list(count) {
  room = count;
  const difficulty = +$("difficulty").value;
  const ofDifficulty = cards.filter((card) => !difficulty || card.difficulty === difficulty);
  const labels = Object.entries(FILTERS).map(([name, label]) => [name, `${label} ${ofDifficulty.filter((card) => passes(card, name)).length}`]);
  choices($("endings"), labels, filter, (name) => {
    filter = name;
    list(PAGE);
  });
  const chosen = ofDifficulty.filter((card) => passes(card, filter));
  chosen.sort($("order").value === "fall" ? (a, b) => b.fall - a.fall : (a, b) => a.key - b.key);
  $("cards").replaceChildren(...chosen.slice(0, room).map(element));
  $("more").hidden = chosen.length <= room;
  $("empty").textContent = chosen.length ? "" : isOver() ? "No episode is of this kind." : "Episodes appear here as they end.";
}

let range;

function element(card) {
  if (!drawn.has(card.key)) {
    range ??= valueRange(cards); // fixed, so that every map has one scale
    const map = make("svg");
    const length = make("span", { class: "muted length" }, `${card.length} steps`);
    const title = make("p", {}, make("b", {}, `#${card.key}`), length, verdict(card.ending));
    const level = make("span", {}, card.difficulty ? `difficulty ${card.difficulty}` : card.level);
    const below = make("p", { class: "muted" }, make("span", { class: "fall" }, `value fell ${card.fall.toFixed(1)}`), level);
    drawn.set(card.key, make("button", { title: `level ${card.level}`, onclick: () => open(card.key) }, map, title, below));
    ask(`thumbnail/${card.key}`).then((thumbnail) => {
      drawMap(map, thumbnail);
      drawPath(map, card, range);
    });
  }
  return drawn.get(card.key);
}
