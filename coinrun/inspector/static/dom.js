// Building elements. Text only ever goes in as text.
const SVG = new Set(["svg", "image", "line", "rect", "circle", "path", "polyline", "g"]);

export const $ = (id) => document.getElementById(id);

export function make(tag, attributes = {}, ...children) {
  const element = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  set(element, attributes).append(...children);
  return element;
}

export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  return element;
}

// Buttons of which one is pressed. Those that are there stay, and so keep the focus.
export function choices(holder, labels, current, choose) {
  while (holder.children.length > labels.length) holder.lastChild.remove();
  labels.forEach(([value, label], place) => {
    const button = holder.children[place] ?? holder.appendChild(make("button"));
    set(button, { "aria-pressed": value === current, onclick: () => choose(value) });
    if (button.textContent !== label) button.textContent = label;
  });
}

export function complain(text) {
  $("problem").textContent = text;
  $("problem").hidden = !text;
}

export const isTyping = (event) => event.target.matches("textarea, input[type=number]");
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
export const VERDICTS = { coin: "solved", monster: "hit a monster", lava: "fell in lava", time: "out of time" };
export const verdict = (ending) => make("span", { class: ending === "coin" ? "good" : "bad" }, VERDICTS[ending]);
export const STEP_MS = 1000 / 15;
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
