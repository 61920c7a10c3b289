// A level's map, with paths coloured by the agent's value. Its units are cells, with y down.
import { make } from "dom";

const RAMP = [[255, 77, 94], [255, 210, 63], [77, 255, 210]];

function colour(share) {
  const place = 2 * Math.min(Math.max(share, 0), 0.999);
  const [low, high] = RAMP.slice(Math.floor(place));
  return `rgb(${low.map((part, i) => Math.round(part + (high[i] - part) * (place % 1)))})`;
}

export function valueRange(cards) {
  const values = cards.flatMap((card) => card.path.map((point) => point[2]));
  return [values.reduce((a, b) => Math.min(a, b), 0), values.reduce((a, b) => Math.max(a, b), 1e-6)];
}

export function drawMap(svg, { picture, size: [width, height] }) {
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.replaceChildren(make("image", { href: picture, width, height }));
}

export function drawPath(svg, card, [least, most]) {
  const height = svg.viewBox.baseVal.height;
  const lines = card.path.slice(1).map(([x2, y2, value], i) => {
    const [x1, y1] = card.path[i];
    return make("line", { x1, y1: height - y1, x2, y2: height - y2, stroke: colour((value - least) / (most - least)) });
  });
  const [cx, y] = card.path.at(-1);
  if (card.ending !== "coin") lines.push(make("circle", { cx, cy: height - y, r: 0.4, fill: "#ff4d5e", stroke: "#fff", "stroke-width": 0.14 }));
  svg.append(make("g", { class: "path" }, ...lines));
}
