// One episode, step by step, for one agent or two.
import * as address from "address";
import { ask, isSaved, oneAtATime } from "api";
import { $, STEP_MS, make, sleep } from "dom";
import { openLevelOf } from "editor";
import { evaluation, isOver, until } from "evaluation";
import { valueRange } from "maps";
import { PlayerView } from "player";

const STEPS_AHEAD = 3; // are asked for during play, to hide a slow connection
let opened = { key: null, players: [] };
let step = 0; // that is wanted; the page shows it once its pictures are here
let playback = null;

const lastStep = () => Math.max(0, ...opened.players.map((player) => player.length));
const picturesAt = (at) => Promise.all(opened.players.map((player) => player.pictures(at, $("target").value)));
const noteAddress = () => address.amend("episode", { key: opened.key, step, target: $("target").value });

$("pause").onclick = toggle;
$("scrub").oninput = () => goTo(+$("scrub").value);
$("target").onchange = () => goTo(step);
$("edit-this").onclick = () => openLevelOf(opened.key);
$("edit-this").hidden = isSaved;
addEventListener("keydown", (event) => {
  if ($("episode").hidden || event.altKey || event.ctrlKey || event.metaKey) return;
  const stride = event.shiftKey ? 10 : 1;
  const wanted = { ArrowLeft: step - stride, ArrowRight: step + stride, Home: 0, End: Infinity }[event.key];
  if (event.key === " ") toggle();
  else if (wanted === undefined) return;
  else goTo(wanted);
  event.preventDefault();
});

export async function open(fields) {
  setPlaying(false);
  $("target").value = fields.target === "action" && !isSaved ? "action" : "value";
  step = Math.max(Math.floor(+fields.step) || 0, 0);
  if (fields.key !== opened.key || !opened.players.length) await load(fields.key ?? "0");
  showStep();
}

async function load(key) {
  const own = (opened = { key, players: [] });
  const say = (text) => own === opened && $("players").replaceChildren(make("p", { class: "empty" }, text));
  say("Replaying…");
  $("step").textContent = "";
  await until(() => isOver() || (key.startsWith("t") ? evaluation.agents.length : evaluation.cards.some((card) => card.key === key)));
  const asked = evaluation.agents.map((_, number) => ask(`details/${encodeURIComponent(key)}/${number}`));
  const details = await Promise.all(asked).catch((error) => void say(error.message));
  if (own !== opened || !details) return;
  if (details.includes(undefined)) return say("This page does not hold that episode.");
  own.players = details.map((each, number) => new PlayerView(each, number, valueRange(details), goTo));
  $("target-choice").hidden = isSaved || !details.some((each) => each.has_attribution);
  $("players").classList.toggle("two", details.length > 1);
  $("players").replaceChildren(...own.players.map((player) => player.element));
  for (const player of own.players.filter((each) => each.died)) player.findRescue().then(showStep);
}

// Always for the latest step, however fast the scrubbing.
const showStep = oneAtATime(async () => {
  const [own, last] = [opened, lastStep()];
  if (!own.players.length) return;
  const at = Math.min(step, last);
  $("scrub").max = last;
  $("scrub").value = at;
  for (const player of own.players) player.curve.setLength(last);
  const pictures = await picturesAt(at);
  if (own !== opened) return;
  own.players.forEach((player, number) => player.show(at, pictures[number]));
  $("step").textContent = `step ${at} of ${last}`;
});

function goTo(wanted) {
  if (!opened.players.length) return;
  step = Math.min(Math.max(wanted, 0), lastStep());
  setPlaying(false);
  noteAddress();
  showStep();
}

function setPlaying(isOn) {
  playback = isOn ? {} : null; // a new object, so that an earlier loop knows that it is over
  $("pause").textContent = isOn ? "Pause" : "Play";
}

async function toggle() {
  setPlaying(!playback && opened.players.length);
  const own = playback;
  if (own && step >= lastStep()) step = -1;
  try {
    while (own && playback === own && step < lastStep() && !$("episode").hidden) {
      step += 1;
      noteAddress();
      const shown = showStep();
      for (let ahead = 1; ahead <= STEPS_AHEAD; ahead++) picturesAt(step + ahead).catch(() => {}); // its own turn reports it
      await Promise.all([shown, sleep(STEP_MS)]);
    }
  } finally {
    if (playback === own) setPlaying(false);
  }
}
