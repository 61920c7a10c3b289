// Follows the evaluation until it has a score, and tells the views.
import { ask } from "api";
import { sleep } from "dom";

export const evaluation = { cards: [], others: [] };
export const isOver = () => "solved" in evaluation.score;
const news = new EventTarget();
let isPressed = false;

addEventListener("pointerdown", (event) => (isPressed = !event.button && !event.target.matches("select, option")), true);
for (const type of ["pointerup", "pointercancel", "blur"]) addEventListener(type, () => (isPressed = false));

export const onNews = (listener) => news.addEventListener("news", listener);

export async function until(isSo) {
  while (!isSo()) await new Promise((resolve) => news.addEventListener("news", resolve, { once: true }));
}

export async function catchUp() {
  const summary = await ask(`summary/${evaluation.cards.length}`);
  while (isPressed) await sleep(50); // nothing may move in the middle of a click
  Object.assign(evaluation, summary, { cards: [...evaluation.cards, ...summary.cards] });
  news.dispatchEvent(new Event("news"));
  if (summary.failure) throw new Error(summary.failure);
}

export async function follow() {
  while (!isOver()) {
    await sleep(500);
    await catchUp();
  }
}
