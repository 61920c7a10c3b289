// The value over an episode, with its axes.
import { make, set } from "dom";

export class Curve {
  constructor(values, [least, most], goTo) {
    const [bottom, top] = [Math.floor(least), Math.ceil(most)];
    const height = (value) => (top - value) / (top - bottom);
    const ticks = [top, (top + bottom) / 2, bottom];
    const scrub = (event) => {
      const { left, width } = this.svg.getBoundingClientRect();
      if (event.buttons) goTo(Math.round((this.length * (event.clientX - left)) / width));
    };
    this.svg = make(
      "svg",
      { preserveAspectRatio: "none", onpointerdown: scrub, onpointermove: scrub },
      make("line", { class: "grid", x1: 0, x2: "100%", y1: 0.5, y2: 0.5 }),
      make("polyline", { points: values.map((value, step) => `${step},${height(value)}`).join(" ") }),
    );
    this.now = this.mark("now", 0);
    this.last = make("span");
    this.element = make(
      "div",
      { class: "plot" },
      make("div", { class: "axis values" }, ...ticks.map((tick) => make("span", {}, String(tick)))),
      this.svg,
      make("div", { class: "axis steps" }, make("span", {}, "step 0"), this.last),
    );
  }

  setLength(length) {
    this.length = length;
    this.last.textContent = length;
    set(this.svg, { viewBox: `0 0 ${length} 1` });
  }

  mark(name, step) {
    return this.svg.appendChild(make("line", { class: name, x1: step, x2: step, y1: 0, y2: 1 }));
  }

  show(step) {
    set(this.now, { x1: step, x2: step });
  }
}
