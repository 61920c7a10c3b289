// Reading and saving .level files.
import { make } from "dom";

const MOST_BYTES = 65536;

export async function textOf(file) {
  if (file.size > MOST_BYTES) throw new Error(`${file.name} is too large to be a level.`);
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    throw new Error(`${file.name} is not UTF-8 text: save it as plain text in UTF-8.`);
  }
}

export function download(text, name) {
  make("a", { href: URL.createObjectURL(new Blob([text], { type: "application/octet-stream" })), download: name }).click();
}
