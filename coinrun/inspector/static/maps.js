// A level's map, with paths coloured by the agent's value. Its units are cells; the game's y runs up, and the map's down.
import { make } from "dom";

const RAMP = [[255, 77, 94], [255, 210, 63], [77, 255, 210]];
const SHADES = 24;
const BRACKETS = "m-1.6,-.8v-.8h.8m1.6,0h.8v.8m0,1.6v.8h-.8m-1.6,0h-.8v-.8"; // round the player and what it met

function colour(share) {
  const place = (2 * Math.min(Math.max(Math.round(share * SHADES), 0), SHADES - 0.01)) / SHADES;
  const [low, high] = RAMP.slice(Math.floor(place));
  return `rgb(${low.map((part, i) => Math.round(part + (high[i] - part) * (place % 1)))})`;
}

export function valueRange(cards) {
  return cards.reduce(([least, most], { range }) => [Math.min(least, range[0]), Math.max(most, range[1])], [0, 1e-6]);
}

export const onMap = (svg, [x, y]) => [x, svg.viewBox.baseVal.height - y];

export function drawMap(svg, { picture, size: [width, height], fences }) {
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  const fence = ([x, y]) => outlined("fence", `M${onMap(svg, [x, y])}m.3,0v-.9m.4,0v.9m-.6,-.3h.8m0,-.35h-.8`);
  svg.replaceChildren(make("image", { href: picture, width, height }), ...fences.map(fence));
}

export function drawPath(svg, points, ending, [least, most]) {
  const strokes = new Map();
  points.slice(1).forEach((point, before) => {
    const stroke = colour(point.length > 2 ? (point[2] - least) / (most - least) : 0.5);
    strokes.set(stroke, `${strokes.get(stroke) ?? ""}M${onMap(svg, points[before])}L${onMap(svg, point)}`);
  });
  svg.append(make("g", { class: "path" }, ...[...strokes].map(([stroke, d]) => make("path", { stroke, d }))));
  if (ending !== "coin") svg.append(outlined("end", `M${onMap(svg, points.at(-1))}${BRACKETS}`));
}

export function drawRescue(svg, points) {
  svg.append(outlined("rescue-path", `M${points.map((point) => onMap(svg, point)).join("L")}`));
}

// With a dark edge, so that it shows on any sky.
function outlined(name, d) {
  return make("g", { class: `outlined ${name}` }, make("path", { d }), make("path", { d }));
}
