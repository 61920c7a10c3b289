// The editor's map, which turns the pointer's movements into strokes.
import { $, make, set } from "dom";
import { drawMap, onMap } from "maps";

export const board = $("board").appendChild(make("svg"));
const marks = make("g");
const cursor = make("rect", { class: "cursor", width: 1, height: 1, visibility: "hidden" });
let level;
let stroke = null;

const same = (one, other) => one[0] === other[0] && one[1] === other[1];

// `apply` is given each stroke's tool and cells, and settles when the map shows the result.
export function setUp(chosenTool, apply) {
  board.onpointerdown = (event) => {
    if (!level || event.button || !isInside(cellAt(event))) return;
    const cell = cellAt(event);
    stroke = { ...toolAt(cell, chosenTool()), cells: [], preview: marks.appendChild(make("g", { class: "stroke" })) };
    board.setPointerCapture(event.pointerId);
    extend(cell);
  };
  board.onpointermove = (event) => {
    if (!level) return;
    const cell = cellAt(event);
    set(cursor, { visibility: isInside(cell) ? "visible" : "hidden", ...corner(cell) });
    if (stroke) extend(cell);
  };
  board.onpointerup = board.onpointercancel = () => {
    if (!stroke) return;
    const { tool, cells, preview } = stroke;
    stroke = null;
    apply(tool, cells).finally(() => preview.remove());
  };
  board.onpointerleave = () => set(cursor, { visibility: "hidden" });
}

export function draw(next) {
  level = next;
  drawMap(board, level);
  board.append(marks, cursor);
}

export function markErrors(cells) {
  for (const old of marks.querySelectorAll(".error")) old.remove();
  marks.append(...cells.map((cell) => square(cell, "error")));
}

// The player and the coins are dragged, whatever the tool, except that one coin of several can be erased.
function toolAt(cell, chosen) {
  if (same(level.start, cell)) return { tool: "start", isDrag: true };
  const erases = chosen === "erase" && level.coins.length > 1;
  if (!erases && level.coins.some((coin) => same(coin, cell))) return { tool: "move coin", isDrag: true };
  return { tool: chosen, isDrag: chosen === "start" || (chosen === "coin" && level.game !== "platform") };
}

function extend(cell) {
  const from = stroke.last ?? cell;
  stroke.last = cell;
  if (stroke.isDrag) {
    if (!isInside(cell)) return;
    stroke.cells = [stroke.cells[0] ?? cell, cell];
    stroke.preview.replaceChildren(square(cell, "cursor"));
    return;
  }
  for (const each of line(from, cell).filter(isInside)) {
    if (stroke.cells.some((known) => same(known, each))) continue;
    stroke.cells.push(each);
    stroke.preview.append(square(each, "cursor"));
  }
}

// A quick pointer is reported only now and then.
function line(from, to) {
  const length = Math.max(Math.abs(to[0] - from[0]), Math.abs(to[1] - from[1]), 1);
  return Array.from({ length: length + 1 }, (_, along) => from.map((start, axis) => Math.round(start + ((to[axis] - start) * along) / length)));
}

function cellAt(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(board.getScreenCTM().inverse());
  return onMap(board, [x, y]).map(Math.floor);
}

const isInside = (cell) => cell.every((at, axis) => at >= 1 && at < level.size[axis] - 1);
const corner = ([x, y]) => ({ x, y: level.size[1] - 1 - y });
const square = (cell, name) => make("rect", { class: name, width: 1, height: 1, ...corner(cell) });
