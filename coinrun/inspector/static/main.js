// Joins the three views, and follows the evaluation until it has a score.
import { ask, isSaved } from "api";
import { $, complain, show, sleep } from "dom";
import * as editor from "editor";
import * as episode from "episode";
import * as episodes from "episodes";

addEventListener("unhandledrejection", (event) => complain(event.reason.message));

let summary = await ask("summary/0");
const openEpisode = (key) => episode.open(key, summary.agents);
episodes.setUp(openEpisode);
episode.setUp(editor.open);
editor.setUp(openEpisode);
$("to-episodes").onclick = () => show("episodes");
$("to-episode").onclick = () => show("episode");
$("to-editor").onclick = () => editor.open();
$("to-episode").disabled = true;
$("to-editor").hidden = isSaved;

async function follow() {
  for (;;) {
    const known = episodes.update(summary);
    $("agent").textContent = summary.agents.join(" beside ");
    if (summary.failure) throw new Error(summary.failure);
    if (summary.agents.length) editor.agentArrived();
    if ("solved" in summary.score) return;
    await sleep(500);
    summary = await ask(`summary/${known}`);
  }
}

if (summary.count) {
  show("episodes");
  follow();
} else {
  $("to-episodes").hidden = $("to-episode").hidden = $("to-editor").hidden = true;
  editor.open();
}
