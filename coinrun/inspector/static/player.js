// One agent's card in an episode: its pictures, its chances, its map and its value, and its rescue if it died.
import { ask } from "api";
import { Curve } from "curve";
import { capitalised, make, set, verdict } from "dom";
import { drawMap, drawPath, drawRescue, onMap } from "maps";

const MOST_ANSWERS_KEPT = 300;

export class PlayerView {
  constructor(details, number, range, goTo) {
    Object.assign(this, { details, goTo, path: `${details.key}/${number}`, images: {}, bars: new Map(), answers: new Map() });
    this.died = ["monster", "lava"].includes(details.ending);
    this.curve = new Curve(details.values, range, goTo);
    this.value = make("span");
    this.chance = make("span", { class: "last-chance muted" }, this.died ? "Searching for the last chance to win…" : "");
    this.rescueNote = make("span", {}, "The rescue");
    const about = make("span", { class: "muted" }, `${details.key.startsWith("t") ? "a try" : `#${details.key}`} on level ${details.level}`);
    this.element = make(
      "div",
      { class: this.died ? "card player with-rescue" : "card player", "aria-busy": true },
      make("h2", {}, details.agent, about, verdict(details.ending)),
      make(
        "div",
        { class: "views" },
        this.figure("picture", "What it did"),
        this.figure("rescue", this.rescueNote),
        this.figure("seen", "What it saw"),
        ...(details.has_attribution ? [this.figure("attribution", "Attribution")] : []),
      ),
      this.colourKey(),
      ...(details.chances.length ? [this.chanceBars()] : []),
      this.levelMap(range),
      make("figure", { class: "curve" }, make("figcaption", {}, this.value, this.chance), ...(details.values.length ? [this.curve.element] : [])),
    );
  }

  get length() {
    return Math.max(this.details.length, this.rescue?.length ?? 0);
  }

  figure(name, caption) {
    this.images[name] = make("img", { alt: "" });
    return make("figure", { class: name }, this.images[name], make("figcaption", {}, caption));
  }

  colourKey() {
    const entry = ([name, colour]) => {
      const swatch = make("i");
      swatch.style.background = `rgb(${colour})`;
      return make("span", {}, swatch, name);
    };
    const heat = { raises: [255, 150, 30], lowers: [70, 160, 255] };
    const group = (title, colours) => make("span", {}, title, ...Object.entries(colours).map(entry));
    const symbols = Object.keys(this.details.colours).length ? [group("Symbols:", this.details.colours)] : [];
    return make("p", { class: "colour-key muted" }, ...symbols, ...(this.details.has_attribution ? [group("Attribution:", heat)] : []));
  }

  chanceBars() {
    const rows = [...new Set(this.details.names)].flatMap((name) => {
      const bar = { fill: make("div", { class: "fill" }), percent: make("span", { class: "percent" }) };
      this.bars.set(name, bar);
      return [make("span", {}, name), make("div", { class: "track" }, bar.fill), bar.percent];
    });
    return make("div", { class: "chances" }, ...rows);
  }

  levelMap(range) {
    const { map, ending } = this.details;
    this.map = make("svg", { class: "map" });
    drawMap(this.map, map);
    drawPath(this.map, map.path, ending, range);
    this.here = this.map.appendChild(make("circle", { class: "here", r: 0.55, visibility: "hidden" }));
    return this.map;
  }

  async findRescue() {
    const rescue = await ask(`rescue/${this.path}`);
    if (!("step" in rescue)) {
      const none = rescue.gave_up ? "The solver gave up without finding a win" : "There was no way to win, from any step";
      this.chance.textContent = capitalised(rescue.refusal ?? none);
      this.element.classList.remove("with-rescue");
      return;
    }
    this.rescue = rescue;
    const { step, path, gave_up } = rescue;
    const label = gave_up ? `Last chance found: step ${step}. The solver gave up on later ones` : `Last chance to win: step ${step}`;
    this.chance.replaceChildren(make("button", { onclick: () => this.goTo(step) }, label));
    this.curve.mark("chance", step);
    drawRescue(this.map, path.slice(step));
  }

  async pictures(step, target) {
    const { rescue } = this;
    const hasParted = rescue && step > rescue.step;
    const [own, rescued] = await Promise.all([
      this.remembered(`moment/${this.path}/${Math.min(step, this.details.length)}/${target}`),
      hasParted && this.remembered(`rescued/${this.path}/${Math.min(step, rescue.length)}`),
    ]);
    return { ...own, rescue: hasParted ? rescued?.rescue : rescue && own?.picture };
  }

  remembered(path) {
    if (!this.answers.has(path)) {
      if (this.answers.size === MOST_ANSWERS_KEPT) this.answers.delete(this.answers.keys().next().value);
      this.answers.set(path, ask(path));
      this.answers.get(path).catch(() => this.answers.delete(path));
    }
    return this.answers.get(path);
  }

  // Numbers and pictures change together, so that they are always of one step.
  show(step, pictures) {
    const { names, actions, chances, values, normalised, map: { path } } = this.details;
    set(this.element, { "aria-busy": false });
    for (const [name, image] of Object.entries(this.images)) {
      if (pictures[name]) image.src = pictures[name];
      else image.removeAttribute("src"); // a saved page may lack the late steps
    }
    for (const [name, { fill, percent }] of this.bars) {
      const chance = (chances[step] ?? []).reduce((sum, each, action) => sum + (names[action] === name) * each, 0);
      fill.style.width = `${100 * chance}%`;
      fill.parentNode.classList.toggle("taken", names[actions[step]] === name);
      percent.textContent = step in chances ? `${Math.round(100 * chance)}%` : "";
    }
    this.curve.show(step);
    const [cx, cy] = onMap(this.map, path[step] ?? path.at(-1));
    set(this.here, { cx, cy, visibility: step + 1 in path ? "visible" : "hidden" }); // at the end it would hide the killer
    const action = step in actions ? `Action: ${names[actions[step]]}` : "The episode is over";
    this.value.textContent = step in values ? `Value${normalised ? ", normalised," : ""} ${values[step].toFixed(2)}` : action;
    if (this.rescue) this.rescueNote.textContent = this.rescueAt(step);
  }

  rescueAt(step) {
    const { step: first, length, actions } = this.rescue;
    if (step < first) return `The rescue, from step ${first}`;
    return step < length ? `The rescue: ${this.details.names[actions[step]]}` : `The rescue won at step ${length}`;
  }
}
