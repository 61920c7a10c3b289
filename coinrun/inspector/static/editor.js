// What if: edits go to the server, which answers with the level's new text and map.
import { ask } from "api";
import { $, VERDICTS, choices, complain, isTyping, make, show } from "dom";
import { drawMap, drawPath, valueRange } from "maps";
import { playYourself, stopPlaying } from "playing";

const MOST_FILE_BYTES = 65536;
const earlier = [];
const board = make("svg");
const cursor = make("rect", { class: "cursor", width: 1, height: 1, visibility: "hidden" });
let level;
let tool = "ground";
let stroke = null;
let hasAgent = false;
let openTry;
let pending = Promise.resolve();

export function setUp(openEpisode) {
  openTry = openEpisode;
  $("board").append(board);
  $("undo").onclick = undo;
  $("play-it").onclick = () => playYourself(level.text);
  $("text").onchange = () => change(() => ask("level/open", { text: $("text").value }));
  $("open").onclick = () => $("file").click();
  $("file").onchange = openFile;
  $("download").onclick = () =>
    make("a", { href: URL.createObjectURL(new Blob([level.text])), download: `${level.name}.level` }).click();
  addEventListener("keydown", (event) => {
    if (!$("editor").hidden && !isTyping(event) && event.key === "z" && (event.ctrlKey || event.metaKey)) undo();
  });
  board.onpointerdown = beginStroke;
  board.onpointermove = (event) => extendStroke(cellAt(event));
  board.onpointerup = endStroke;
  board.onpointerleave = () => cursor.setAttribute("visibility", "hidden");
}

export function agentArrived() {
  if (hasAgent) return;
  hasAgent = true;
  if (level) judge();
}

export function open(key) {
  show("editor");
  if (key !== undefined || !level) change(() => ask("level/open", key === undefined ? {} : { key }));
}

// In turn, so that each edit starts from the one before.
function change(request) {
  pending = pending.then(request).then(
    (next) => {
      if (level && next.text !== level.text) earlier.push(level);
      display(next);
    },
    (error) => {
      for (const mark of board.querySelectorAll(".stroke")) mark.remove();
      complain(error.message);
    },
  );
}

function undo() {
  pending = pending.then(() => earlier.length && display(earlier.pop()));
}

async function openFile() {
  const [file] = $("file").files;
  if (file.size > MOST_FILE_BYTES) return complain(`${file.name} is too large to be a level.`);
  const text = await file.text();
  $("file").value = "";
  change(() => ask("level/open", { text }));
}

function display(next) {
  level = next;
  stopPlaying();
  complain("");
  drawMap(board, level);
  board.append(cursor);
  $("text").value = level.text;
  $("undo").disabled = !earlier.length;
  chooseTool(level.tools.includes(tool) ? tool : "ground");
  const selects = level.looks.map(([look, count]) => {
    const options = Array.from({ length: count }, (_, number) => new Option(number, number, false, number === look));
    const looks = () => selects.map((select) => +select.value);
    return make("select", { onchange: () => change(() => ask("level/edit", { text: level.text, tool: "looks", looks: looks() })) }, ...options);
  });
  $("looks").replaceChildren(...selects.map((select, i) => make("label", {}, ["Player", "Ground", "Background"][i], select)));
  judge();
}

function chooseTool(name) {
  tool = name;
  choices($("tools"), level.tools.map((each) => [each, each[0].toUpperCase() + each.slice(1)]), tool, chooseTool);
}

function judge() {
  const asked = level;
  const when = (path, shown) => ask(path, { text: asked.text }).then((answer) => asked === level && shown(answer));
  $("winnable").className = "muted";
  $("winnable").textContent = "The solver is searching…";
  when("level/solve", ({ steps }) => {
    $("winnable").className = steps ? "good" : "bad";
    $("winnable").textContent = steps ? `The solver wins in ${steps} steps.` : "The solver finds no way to win.";
  });
  $("tries").replaceChildren();
  $("share").textContent = hasAgent ? "The agent is trying…" : $("to-episodes").hidden ? "Level editor" : "The agent is loading…";
  if (!hasAgent) return;
  when("level/tries", ({ cards, limit }) => {
    $("share").textContent = `The agent solves ${cards.filter((card) => card.ending === "coin").length} of ${cards.length} tries`;
    for (const card of cards) drawPath(board, card, valueRange(cards));
    const button = ({ key, ending, length }) => {
      const title = `${VERDICTS[ending]} after ${length} steps, of at most ${limit}: click to watch`;
      return make("button", { class: ending === "coin" ? "good" : "bad", title, onclick: () => openTry(key) }, ending === "coin" ? "✓" : "✗");
    };
    $("tries").replaceChildren(...cards.map(button));
  });
}

function cellAt(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(board.getScreenCTM().inverse());
  const [width, height] = level?.size ?? [0, 0];
  return x >= 1 && x < width - 1 && y >= 0 && y < height - 1 ? [Math.floor(x), Math.floor(height - y)] : null;
}

function beginStroke(event) {
  const cell = cellAt(event);
  if (!cell) return;
  const grabbed = Object.keys(level.handles).find((name) => `${level.handles[name]}` === `${cell}`);
  stroke = { tool: grabbed ?? tool, cells: new Map() };
  board.setPointerCapture(event.pointerId);
  extendStroke(cell);
}

function extendStroke(cell) {
  cursor.setAttribute("visibility", cell ? "visible" : "hidden");
  if (!cell) return;
  const place = { x: cell[0], y: level.size[1] - 1 - cell[1] };
  for (const [name, value] of Object.entries(place)) cursor.setAttribute(name, value);
  if (!stroke || stroke.cells.has(`${cell}`)) return;
  if (stroke.tool in level.handles) stroke.cells.clear();
  else board.append(make("rect", { class: "cursor stroke", width: 1, height: 1, ...place }));
  stroke.cells.set(`${cell}`, cell);
}

function endStroke() {
  if (!stroke) return;
  const edit = { tool: stroke.tool, cells: [...stroke.cells.values()] };
  stroke = null;
  change(() => ask("level/edit", { text: level.text, ...edit }));
}
