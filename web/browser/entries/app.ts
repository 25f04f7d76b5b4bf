// What every page has. Each part only improves on something that works without it.
import { find, on, updated } from "../dom";
import { connect, redraw } from "../live";

function localiseTimes(): void {
  for (const time of document.querySelectorAll("time")) {
    const timeStyle = time.closest("[data-seconds]") ? "medium" : "short";
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle });
  }
}

on("submit", "form[data-in-place]", async (element, event) => {
  event.preventDefault();
  const form = element as HTMLFormElement;
  const reply = await fetch(form.action, { method: "POST", redirect: "manual" }).catch(() => undefined);
  // Sent the ordinary way, a refused form gets the page that says why.
  if (reply?.type !== "opaqueredirect") form.submit();
});

let searching: AbortController | undefined;

/** Searches a list that no events keep up to date. If that fails, Enter still sends the form. */
async function search(url: URL): Promise<void> {
  searching?.abort();
  searching = new AbortController();
  const html = await fetch(url, { signal: searching.signal })
    .then((reply) => reply.text())
    .catch(() => "");
  redraw(html);
}

on("input", "form[data-filter]", (element) => {
  const form = element as HTMLFormElement;
  const url = new URL(form.action);
  for (const [name, value] of new FormData(form)) if (value) url.searchParams.set(name, String(value));
  history.replaceState(null, "", url);
  if ("still" in form.dataset) {
    search(url);
  } else {
    document.body.dataset.live = url.href;
    connect();
  }
});

on("click", "[data-copy]", async (button) => {
  const code = find("code", button.parentElement ?? document);
  // A page served without TLS has no clipboard, so the text is also left selected.
  getSelection()?.selectAllChildren(code);
  await navigator.clipboard?.writeText(code.textContent ?? "");
  button.classList.toggle("copied", Boolean(navigator.clipboard));
  setTimeout(() => button.classList.remove("copied"), 1500);
});

// The dialog of a refused form arrives open, but only a script can make it modal.
const refused = document.querySelector<HTMLDialogElement>("dialog[open]");
refused?.removeAttribute("open");
refused?.showModal();
document.querySelector<HTMLInputElement>("[data-select]")?.select();
document.querySelector<HTMLElement>("[aria-invalid]")?.focus();
document.querySelector("#refusal")?.scrollIntoView({ block: "nearest" });
// On a phone the navigation scrolls, and the current link may be out of sight.
for (const tab of document.querySelectorAll("nav [aria-current]")) {
  const row = tab.closest("nav");
  row?.scrollBy(Math.max(tab.getBoundingClientRect().right - row.getBoundingClientRect().right, 0), 0);
}
document.addEventListener(updated, localiseTimes);
localiseTimes();
connect();
