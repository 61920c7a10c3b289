// Building elements. Text only ever goes in as text.
const SVG = new Set(["svg", "image", "line", "rect", "circle", "polyline", "g"]);

export const $ = (id) => document.getElementById(id);

export function make(tag, attributes = {}, ...children) {
  const element = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

// Buttons of which one is pressed.
export function choices(holder, labels, current, choose) {
  const button = ([value, label]) => make("button", { "aria-pressed": value === current, onclick: () => choose(value) }, label);
  holder.replaceChildren(...labels.map(button));
}

export function show(view) {
  for (const name of ["episodes", "episode", "editor"]) {
    $(name).hidden = name !== view;
    $(`to-${name}`).setAttribute("aria-pressed", name === view);
  }
  complain("");
}

export function complain(text) {
  $("problem").textContent = text;
  $("problem").hidden = !text;
}

export const isTyping = (event) => event.target.matches("textarea, select");
export const VERDICTS = { coin: "solved", monster: "hit a monster", lava: "fell in lava", time: "out of time" };
export const verdict = (ending) => make("span", { class: ending === "coin" ? "good" : "bad" }, VERDICTS[ending]);
export const STEP_MS = 1000 / 15;
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
