// Joins the three views.
import * as address from "address";
import { isSaved } from "api";
import { $, complain } from "dom";
import * as editor from "editor";
import * as episode from "episode";
import * as episodes from "episodes";
import { catchUp, evaluation, follow } from "evaluation";
import "score";

addEventListener("unhandledrejection", (event) => complain(event.reason.message));

await catchUp();
const views = {
  ...(evaluation.count && { episodes: episodes.open, episode: episode.open }),
  ...(!isSaved && { editor: editor.open }),
};
for (const view of Object.keys(views)) {
  $(`to-${view}`).hidden = !evaluation.count;
  $(`to-${view}`).onclick = () => address.go(view);
}
address.start(views, Object.keys(views)[0]);
if (evaluation.count) follow();
