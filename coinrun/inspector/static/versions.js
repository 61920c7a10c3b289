// The editor's versions of the level, for undo and redo. They last as long as the tab, through reloads.
//
// A version has `text`, as the box shows it; `sound`, the latest text that had no mistake; `rows`, of its map; and
// `file`, the name that it was opened from.
const MOST_KEPT = 200;
const kept = JSON.parse(sessionStorage.getItem("versions")) ?? { list: [], place: -1 };

export const current = () => kept.list[kept.place];
export const canStep = (by) => kept.place + by in kept.list;

export function add(version) {
  kept.list = [...kept.list.slice(0, kept.place + 1), version].slice(-MOST_KEPT);
  kept.place = kept.list.length - 1;
  save();
}

export function amend(changes) {
  Object.assign(current(), changes);
  save();
}

export function step(by) {
  if (!canStep(by)) return;
  kept.place += by;
  save();
}

function save() {
  sessionStorage.setItem("versions", JSON.stringify(kept));
}
