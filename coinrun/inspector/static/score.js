// The score, and what it is a score of.
import { $, make } from "dom";
import { evaluation, isOver, onNews } from "evaluation";

onNews(() => {
  const { about, agents, cards, count, holds, score } = evaluation;
  const [share, interval] = score.solved?.split(/ (.*)/) ?? [];
  $("agent").textContent = agents.join(" beside ");
  if (isOver()) {
    $("solved").textContent = `${share} solved`;
    $("interval").textContent = `of ${count.toLocaleString("en")} episodes ${interval}`;
  } else {
    $("solved").textContent = agents.length ? "Playing…" : "Loading…";
    $("interval").textContent = agents.length ? `${cards.length} of ${count} episodes` : "the agent takes a few seconds";
  }
  $("progress").hidden = isOver();
  if (cards.length) $("progress").value = cards.length / count;
  const [{ levels, taught, before }, { blind, layouts, goal }] = [about, score];
  const facts = Object.entries({ levels, taught, before, blind, layouts, goal }).filter(([, text]) => text);
  $("facts").replaceChildren(...facts.flatMap(([name, text]) => [make("dt", {}, name), make("dd", {}, text)]));
  $("holds").textContent = holds ? `This page holds ${holds}. The score is that of them all.` : "";
  $("holds").hidden = !holds;
});
