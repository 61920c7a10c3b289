// Asks the server or, in a page that was saved, looks the answer up.
const stored = JSON.parse(document.getElementById("stored").textContent);

export const isSaved = stored !== null;

export async function ask(path, body) {
  if (isSaved) return stored[path];
  const request = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, request).catch(() => {
    throw new Error("The server has stopped. Run coinrun inspect again, and open its new address.");
  });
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
