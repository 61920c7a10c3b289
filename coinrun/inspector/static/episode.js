// One episode, step by step, for one agent or two.
import { ask, isSaved } from "api";
import { $, STEP_MS, isTyping, make, show, sleep, verdict } from "dom";

let key;
let seats = [];
let step = 0;
let isPlaying = false;
let fetching = null;

export function setUp(edit) {
  $("pause").onclick = toggle;
  $("scrub").oninput = () => goTo(+$("scrub").value);
  $("target").onchange = () => goTo(step);
  $("edit-this").onclick = () => edit(key);
  $("edit-this").hidden = $("target-choice").hidden = isSaved;
  addEventListener("keydown", (event) => {
    if ($("episode").hidden || isTyping(event)) return;
    const stride = event.shiftKey ? 10 : 1;
    const target = { ArrowLeft: step - stride, ArrowRight: step + stride, Home: 0, End: Infinity }[event.key];
    if (event.key === " ") toggle();
    else if (target === undefined) return;
    else goTo(target);
    event.preventDefault();
  });
}

export async function open(wanted, agents) {
  key = wanted;
  setPlaying(false);
  seats = [];
  $("to-episode").disabled = false;
  $("seats").replaceChildren(make("p", { class: "empty" }, "Replaying…"));
  show("episode");
  const details = await Promise.all(agents.map((_, seat) => ask(`details/${wanted}/${seat}`)));
  if (key !== wanted) return;
  const longest = Math.max(...details.map((each) => each.length));
  seats = details.map((each, seat) => new Seat(each, seat, longest));
  $("seats").className = seats.length > 1 ? "two" : "";
  $("seats").replaceChildren(...seats.map((seat) => seat.element));
  $("scrub").max = longest;
  goTo(0);
}

function setPlaying(state) {
  isPlaying = state && {}; // a new object, so that an earlier loop knows that it is over
  $("pause").textContent = state ? "Pause" : "Play";
}

async function toggle() {
  setPlaying(!isPlaying);
  const own = isPlaying;
  if (own && step >= +$("scrub").max) step = -1;
  while (own && isPlaying === own) {
    await Promise.all([move(step + 1), sleep(STEP_MS)]);
    if (isPlaying === own && (step >= +$("scrub").max || $("episode").hidden)) setPlaying(false);
  }
}

function goTo(wanted) {
  setPlaying(false);
  move(wanted);
}

function move(wanted) {
  step = Math.min(Math.max(wanted, 0), +$("scrub").max);
  $("scrub").value = step;
  $("step").textContent = `step ${step} of ${$("scrub").max}`;
  for (const seat of seats) seat.showNumbers();
  return (fetching ??= catchUp().finally(() => (fetching = null)));
}

// One request at a time, and always for the latest step, however fast the scrubbing.
async function catchUp() {
  for (let shown; shown !== (shown = `${key}/${seats.length}/${step}/${$("target").value}`); )
    await Promise.all(seats.map((seat) => seat.showPictures()));
}

class Seat {
  constructor(details, seat, longest) {
    Object.assign(this, { details, seat, images: {}, bars: new Map() });
    const figure = (name, caption) =>
      make("figure", { class: name }, (this.images[name] = make("img", { alt: "" })), make("figcaption", {}, caption));
    const chances = [...new Set(details.names)].flatMap((name) => {
      const bar = { fill: make("div", { class: "fill" }), percent: make("span", { class: "percent" }) };
      this.bars.set(name, bar);
      return [make("span", {}, name), make("div", { class: "track" }, bar.fill), bar.percent];
    });
    const about = make("span", { class: "muted" }, `${details.key.startsWith("t") ? "a try" : `#${details.key}`} on level ${details.level}`);
    this.element = make(
      "div",
      { class: "card seat" },
      make("h2", {}, details.agent, about, verdict(details.ending)),
      figure("picture", "Space plays, and the arrow keys step"),
      figure("seen", "What it saw"),
      figure("attribution", "Orange raises, blue lowers"),
      make("div", { class: "chances" }, ...chances),
      this.curve(longest),
    );
  }

  curve(longest) {
    const { values, key } = this.details;
    const [least, most] = [Math.min(0, ...values), Math.max(1e-6, ...values)];
    const points = values.map((value, at) => `${at},${1.05 - (value - least) / (most - least)}`).join(" ");
    const mark = (name, at) => make("line", { class: name, x1: at, x2: at, y1: 0, y2: 1.1 });
    const scrub = (event) => event.buttons && goTo(Math.round((longest * event.offsetX) / svg.clientWidth));
    const frame = { viewBox: `0 0 ${longest} 1.1`, preserveAspectRatio: "none", onpointerdown: scrub, onpointermove: scrub };
    const svg = make("svg", frame, make("polyline", { points }), (this.now = mark("now", 0)));
    const caption = make("figcaption", {}, (this.value = make("span")));
    ask(`chance/${key}/${this.seat}`).then(({ step: last }) => {
      if (last === null) return;
      svg.append(mark("chance", last));
      caption.append(make("button", { onclick: () => goTo(last) }, `Last chance to win: step ${last}`));
    });
    return make("figure", { class: "curve" }, caption, svg);
  }

  showNumbers() {
    const { names, actions, chances, values, normalised } = this.details;
    for (const [name, { fill, percent }] of this.bars) {
      const chance = (chances[step] ?? []).reduce((sum, each, action) => sum + (names[action] === name) * each, 0);
      fill.style.width = `${100 * chance}%`;
      fill.parentNode.classList.toggle("taken", names[actions[step]] === name);
      percent.textContent = step in chances ? `${Math.round(100 * chance)}%` : "";
    }
    for (const end of ["x1", "x2"]) this.now.setAttribute(end, step);
    const range = `from ${Math.min(...values).toFixed(1)} to ${Math.max(...values).toFixed(1)} in this episode`;
    this.value.textContent = step in values ? `Value${normalised ? ", normalised," : ""} ${values[step].toFixed(2)} (${range})` : "The episode is over";
  }

  async showPictures() {
    const { key, length } = this.details;
    const pictures = await ask(`moment/${key}/${this.seat}/${Math.min(step, length)}/${$("target").value}`);
    for (const [name, image] of Object.entries(this.images)) image.src = pictures[name];
  }
}
