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
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
