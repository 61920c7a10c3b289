// Asks the server or, in a page that was saved, looks the answer up.
const stored = JSON.parse(document.getElementById("stored").textContent);

export const isSaved = stored !== null;

// The browser keeps the editor's level for one tab and one port.
const COMING_BACK = "open its new address in this tab, which keeps the level that you were editing";
const STOPPED = `The server has stopped. Run coinrun inspect again with --port ${document.body.dataset.port}, and ${COMING_BACK}.`;
const REPLACED = `The server has stopped, and another has its port: ${COMING_BACK}.`;

export async function ask(path, body) {
  if (isSaved) return stored[path];
  const request = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, request).catch(() => null);
  const isGone = document.body.classList.toggle("server-gone", !response || response.status === 403);
  if (isGone) throw new Error(response ? REPLACED : STOPPED);
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { cell: answer.cell });
  return answer;
}

// A function that runs `work` one call at a time. However often it is called meanwhile, one more run follows.
export function oneAtATime(work) {
  let running = null;
  let isWanted = false;
  async function run() {
    while (isWanted) {
      isWanted = false;
      await work();
    }
  }
  return () => {
    isWanted = true;
    return (running ??= run().finally(() => (running = null)));
  };
}
