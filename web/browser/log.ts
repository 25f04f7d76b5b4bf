// Shows the log that a page's event stream carries, as plain text.

const longestLog = 1_000_000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the colour codes that programs print
const escapes = /\x1b\[[0-9;?]*[A-Za-z]/g;

export function showLog(source: EventSource): void {
  const log = document.getElementById("log");
  if (!log) return;
  let decoder = new TextDecoder();
  let length = 0;

  source.addEventListener("log-start", () => {
    decoder = new TextDecoder();
    length = 0;
    log.replaceChildren();
  });
  source.addEventListener("log", (event) => {
    const bytes = Uint8Array.from(atob(event.data), (byte) => byte.charCodeAt(0));
    const text = decoder.decode(bytes, { stream: true }).replace(escapes, "");
    const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
    log.append(text);
    for (length += text.length; length > longestLog && log.firstChild; log.firstChild.remove()) {
      length -= log.firstChild.textContent?.length ?? 0;
    }
    if (atEnd) log.scrollTop = log.scrollHeight;
  });
}
