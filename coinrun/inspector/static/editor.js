// What if: each change goes to the server, which answers with the level's new text and map.
import * as address from "address";
import { ask } from "api";
import * as board from "board";
import { $, complain, isTyping, sleep } from "dom";
import { download, textOf } from "files";
import * as panel from "panel";
import { playYourself, stopPlaying } from "playing";
import { isAllSelected, rewrite } from "typing";
import { judge } from "verdicts";
import * as versions from "versions";

const TYPING_PAUSE_MS = 500;
const DOWNLOAD_WAIT_MS = 1000; // for a change on its way, as the server may never answer
let level; // that the map shows: the latest without a mistake
let mistake = null;
let queue = Promise.resolve();
let changesQueued = 0;
let written = ""; // what the box holds, but for typing that no version has yet
let isReplaced = false; // whether that typing took the place of all the text, so that no answer is merged with it
let beingTyped = null; // the version that further typing amends
let typingPause = null;

board.setUp(panel.chosenTool, (tool, cells) => edit({ tool, cells }));
$("undo").onclick = () => step(-1);
$("redo").onclick = () => step(1);
$("new").onclick = $("game-type").onchange = () => begin({ game: $("game-type").value });
$("width").onchange = $("height").onchange = () => edit({ tool: "size", width: +$("width").value, height: +$("height").value });
$("looks").onchange = () => edit({ tool: "looks", looks: panel.chosenLooks() });
$("play-it").onclick = () => inTurn(() => playYourself(soundText()));
$("give-up").onclick = () => change(() => addText(level.text, versions.current()));
$("open").onclick = () => $("file").click();
$("file").onchange = openFile;
$("download").onclick = async () => {
  await Promise.race([queue, sleep(DOWNLOAD_WAIT_MS)]);
  download($("text").value, versions.current()?.file ?? `${level?.name ?? "unnamed"}.level`);
};
$("text").onbeforeinput = () => {
  if (changesQueued && isAllSelected($("text"))) isReplaced = true;
};
$("text").oninput = noteTyping;
$("text").onfocus = stopPlaying;
$("text").onblur = () => {
  beingTyped = null;
  if (typingPause) readTyping();
};
addEventListener("keydown", (event) => {
  if ($("editor").hidden || isTyping(event) || !(event.ctrlKey || event.metaKey)) return;
  const by = { z: event.shiftKey ? 1 : -1, y: 1 }[event.key.toLowerCase()];
  if (!by) return;
  event.preventDefault();
  step(by);
});

export function open() {
  if (level || changesQueued) return;
  if (versions.current()) change(showVersion);
  else begin({});
}

export function openLevelOf(key) {
  begin({ key });
  address.go("editor");
}

// So that each change starts from the one before.
function inTurn(work) {
  queue = queue.then(work).catch((error) => {
    complain(error.message);
    if (error.cell) board.markErrors([error.cell]);
    if (level) panel.show(level, true);
  });
  return queue;
}

// Its answer will rewrite the box, so what is typed meanwhile becomes a version after it.
function change(work) {
  changesQueued += 1;
  return inTurn(work).finally(() => {
    changesQueued -= 1;
    noteTyping();
  });
}

function soundText() {
  if (mistake) throw new Error("The text has a mistake. Mend it or give it up first.");
  return versions.current().text;
}

function begin(request) {
  change(async () => addLevel(await ask("level/open", request)));
}

function edit(request) {
  return change(async () => {
    const { file, rows } = versions.current();
    const next = await ask("level/edit", { text: soundText(), rows, ...request });
    if (next.text === level.text && `${next.size}` === `${level.size}`) showLevel(next, null);
    else addLevel(next, file);
    if (!next.skipped?.length) return;
    board.markErrors(next.skipped.map(([cell]) => cell));
    complain(`Skipped the marked ${next.skipped.length > 1 ? "cells" : "cell"}: ${next.skipped[0][1]}.`);
  });
}

function step(by) {
  change(() => {
    versions.step(by);
    return showVersion();
  });
}

function openFile() {
  const [file] = $("file").files;
  $("file").value = "";
  if (file) change(async () => addText(await textOf(file), { file: file.name }));
}

function noteTyping() {
  if (changesQueued) return;
  isReplaced = false;
  if ($("text").value === written) return;
  written = $("text").value;
  if (beingTyped !== versions.current()) versions.add((beingTyped = { ...versions.current() }));
  versions.amend({ text: written });
  showText();
  clearTimeout(typingPause);
  typingPause = setTimeout(readTyping, TYPING_PAUSE_MS);
}

function readTyping() {
  clearTimeout(typingPause);
  typingPause = null;
  inTurn(showVersion);
}

function addLevel(next, file) {
  versions.add({ text: next.text, sound: next.text, rows: next.size[1] - 2, file });
  showText();
  showLevel(next, null);
}

function addText(text, { file, rows }) {
  versions.add({ text, sound: versions.current().sound, rows, file });
  return showVersion();
}

async function showVersion() {
  showText();
  const { text, sound, rows } = versions.current();
  const answer = await ask("level/open", { text, rows });
  const next = answer.mistake ? await ask("level/open", { text: sound, rows }) : answer;
  if (text !== versions.current().text) return; // more was typed, and will be read in its turn
  versions.amend({ sound: next.text, rows: next.size[1] - 2 });
  showLevel(next, answer.mistake);
}

function showText() {
  const { text } = versions.current();
  if (text !== written && !isReplaced) rewrite($("text"), written, text);
  written = text;
  $("undo").disabled = !versions.canStep(-1);
  $("redo").disabled = !versions.canStep(1);
}

function showLevel(next, itsMistake) {
  const isNew = next.text !== level?.text || `${next.size}` !== `${level.size}`;
  [level, mistake] = [next, itsMistake];
  if (isNew) {
    stopPlaying();
    board.draw(level);
    judge(level);
  }
  if (!mistake) complain("");
  panel.show(level);
  panel.showMistake(mistake);
  board.markErrors(mistake?.cell ? [mistake.cell] : []);
}
