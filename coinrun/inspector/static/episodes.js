// The list of episodes: its filters, its order and the place in it.
import * as address from "address";
import { isSaved } from "api";
import { cardElement } from "cards";
import { $, choices } from "dom";
import { evaluation, isOver, onNews } from "evaluation";

const PAGE = 30;
const ENDINGS = { all: "All", failed: "Failed", monster: "Monster", lava: "Lava", time: "Out of time", coin: "Solved" };
const PLACE = `place ${location.pathname}`;
let asked = { ending: "all", difficulty: 0, order: "index", shown: PAGE };
let listed = [];

const passes = (card, name) => name === "all" || card.ending === name || (name === "failed" && card.ending !== "coin");

$("difficulty").onchange = () => change({ difficulty: +$("difficulty").value });
$("order").onchange = () => change({ order: $("order").value });
$("more").onclick = () => change({ shown: asked.shown + PAGE });
addEventListener("scroll", () => $("episodes").hidden || sessionStorage.setItem(PLACE, scrollY));
onNews(() => $("episodes").hidden || list(!isOver() && $("cards").matches(":hover")));

export function open(fields) {
  asked = {
    ending: Object.hasOwn(ENDINGS, fields.ending) ? fields.ending : "all",
    difficulty: +fields.difficulty || 0,
    order: fields.order === "fall" ? "fall" : "index",
    shown: Math.max(+fields.shown || 0, PAGE),
  };
  list();
  scrollTo(0, +sessionStorage.getItem(PLACE));
  $("cards").querySelector(".opened")?.focus({ preventScroll: true });
}

function change(fields) {
  asked = { ...asked, shown: PAGE, ...fields };
  address.amend("episodes", asked);
  list();
}

// Under the pointer, cards hold still, and new ones go at the end.
function list(holdsStill = false) {
  const ofDifficulty = (card) => !asked.difficulty || card.difficulty === asked.difficulty;
  const cards = evaluation.cards.filter(ofDifficulty);
  $("order").parentNode.hidden = $("value-legend").hidden = evaluation.cards[0]?.fall === null;
  showFilters(cards, evaluation.others.filter(ofDifficulty));
  const chosen = cards.filter((card) => passes(card, asked.ending));
  chosen.sort((a, b) => (asked.order === "fall" && b.fall - a.fall) || a.key - b.key);
  const focused = listed.filter((card) => cardElement(card) === document.activeElement && chosen.includes(card));
  const first = [...new Set([...(holdsStill ? listed : []), ...chosen])].slice(0, Math.max(asked.shown, holdsStill * listed.length));
  listed = [...new Set([...first, ...focused])];
  arrange(listed.map(cardElement));
  $("more").hidden = chosen.length <= listed.length;
  const none = isSaved ? "This page holds no episode of this kind." : "No episode is of this kind.";
  $("empty").textContent = chosen.length ? "" : isOver() ? none : "Episodes appear here as they end.";
}

function showFilters(cards, others) {
  const labels = Object.entries(ENDINGS).map(([name, label]) => {
    const [held, rest] = [cards, others].map((some) => some.filter((card) => passes(card, name)).length);
    return [name, rest ? `${label} ${held} of ${held + rest}` : `${label} ${held}`];
  });
  choices($("endings"), labels, asked.ending, (ending) => change({ ending }));
  for (const difficulty of new Set([asked, ...evaluation.cards].map((each) => each.difficulty))) {
    const options = [...$("difficulty").options];
    if (options.some((option) => +option.value === difficulty)) continue;
    $("difficulty").add(new Option(difficulty, difficulty), options.find((option) => +option.value > difficulty));
  }
  for (const name of ["difficulty", "order"]) if ($(name).value !== String(asked[name])) $(name).value = asked[name];
}

function arrange(elements) {
  const [holder, focused] = [$("cards"), document.activeElement];
  for (const child of [...holder.children]) if (!elements.includes(child)) child.remove();
  elements.forEach((element, place) => {
    if (holder.children[place] !== element) holder.insertBefore(element, holder.children[place] ?? null);
  });
  if (elements.includes(focused)) focused.focus({ preventScroll: true });
}
