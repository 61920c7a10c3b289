// Rewrites the text box without losing what is being typed in it, or what is selected.

// An empty box counts, so that a level pasted into it does not join the one that arrives.
export const isAllSelected = (box) => box === document.activeElement && box.selectionEnd - box.selectionStart === box.value.length;

// The box held `before` until any typing began, and `next` is what became of that meanwhile.
export function rewrite(box, before, next) {
  const { value: typed, selectionStart, selectionEnd } = box;
  const wasAllSelected = isAllSelected(box);
  if (typed !== before) keepTyping(box, before, next);
  else {
    box.value = next;
    const [start, end] = [selectionStart, selectionEnd].map((place) => samePlace(before, place, next));
    if (start >= 0 && end >= 0) box.setSelectionRange(start, end);
  }
  if (wasAllSelected) box.select();
}

function keepTyping(box, before, next) {
  const { value: typed, selectionStart, selectionEnd } = box;
  let [head, tail] = [0, 0]; // the lengths of what the typing left alone
  while (tail < Math.min(before.length, typed.length - selectionEnd) && before.at(-1 - tail) === typed.at(-1 - tail)) tail += 1;
  while (head < Math.min(before.length, typed.length) - tail && before[head] === typed[head]) head += 1;
  const removed = before.slice(head, before.length - tail);
  const at = removed === before || removed.includes("\n") ? -1 : samePlace(before, head, next);
  if (at < 0) return; // the typing stands, and `next` is one Undo away
  box.value = next.slice(0, at) + typed.slice(head, typed.length - tail) + next.slice(at + removed.length);
  box.setSelectionRange(Math.max(selectionStart + at - head, 0), selectionEnd + at - head);
}

// Negative if there is none. The picture is counted from the bottom, as rows come and go above it.
function samePlace(before, place, next) {
  const start = before.slice(0, place).lastIndexOf("\n") + 1;
  const [line] = before.slice(start).split("\n");
  const end = before.trimEnd().length;
  if (!line.includes(":") && (line || place >= end)) return Math.min(place + next.trimEnd().length - end, next.length);
  const found = `\n${next}`.indexOf(`\n${line}\n`);
  return found < 0 ? found : found + place - start;
}
