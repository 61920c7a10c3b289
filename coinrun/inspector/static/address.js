// Each view has an address, such as #episode?key=35&step=52, for Back, Forward, reload and links.
import { $, complain } from "dom";

const LEAST_MS_BETWEEN_CHANGES = 200; // browsers refuse more
const latest = JSON.parse(sessionStorage.getItem(`addresses ${location.pathname}`)) ?? {};
let views;
let usual;
let unwritten = null;
let pause = null;

export const hasBeenTo = (view) => view in latest;

// `openers` has a function for each view, which is given the address's fields.
export function start(openers, first) {
  views = openers;
  usual = first;
  history.scrollRestoration = "manual";
  addEventListener("popstate", arrive);
  arrive();
}

// Without fields, to where the view was left.
export function go(view, fields = latest[view] ?? {}) {
  write();
  if (location.hash !== spelled(view, fields)) history.pushState(null, "", spelled(view, fields));
  arrive();
}

// For a change within the view, which Back does not undo.
export function amend(view, fields) {
  if ($(view).hidden) return;
  note(view, fields);
  unwritten = spelled(view, fields);
  if (!pause) write();
}

function write() {
  clearTimeout(pause);
  pause = null;
  if (!unwritten) return;
  history.replaceState(null, "", unwritten);
  unwritten = null;
  pause = setTimeout(write, LEAST_MS_BETWEEN_CHANGES);
}

function spelled(view, fields) {
  const query = String(new URLSearchParams(Object.entries(fields).filter(([, value]) => value)));
  return `#${view}${query && "?"}${query}`;
}

function note(view, fields) {
  latest[view] = fields;
  sessionStorage.setItem(`addresses ${location.pathname}`, JSON.stringify(latest));
}

function arrive() {
  unwritten = null;
  const [named, query] = location.hash.slice(1).split("?");
  const view = Object.hasOwn(views, named) ? named : usual;
  const fields = Object.fromEntries(new URLSearchParams(query));
  note(view, fields);
  for (const name of Object.keys(views)) {
    $(name).hidden = name !== view;
    $(`to-${name}`).setAttribute("aria-pressed", name === view);
  }
  $("to-episode").disabled = !hasBeenTo("episode");
  complain("");
  scrollTo(0, 0);
  views[view](fields);
}
