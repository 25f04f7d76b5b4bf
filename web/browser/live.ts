// Keeps a page's live regions up to date over one event stream. A hidden tab gives
// its stream up, because a browser allows only six connections to a host.
import { Idiomorph } from "idiomorph";
import { backoff, find, updated } from "./dom";
import { showLog } from "./log";

const quietFailures = 2;

let source: EventSource | undefined;
let retry: number | undefined;
let failures = 0;
let leaving = false;

const controls = "a[href], button, input, select, textarea, summary";

/** Returns a function that, if the element with the focus has gone by then, gives the focus to the nearest control. */
function keepFocus(): () => void {
  const focused = document.activeElement;
  const around: Element[] = [];
  for (let outer = focused?.parentElement; outer; outer = outer.parentElement) around.push(outer);
  return () => {
    if (focused?.isConnected || document.activeElement !== document.body) return;
    for (const outer of around) {
      const nearest = [...outer.querySelectorAll<HTMLElement>(controls)].find((control) => control.checkVisibility());
      if (nearest) return nearest.focus({ preventScroll: true });
    }
  };
}

/** Updates the regions of this page from those in some HTML. */
export function redraw(html: string): void {
  const parsed = document.createElement("template");
  parsed.innerHTML = html;
  const refocus = keepFocus();
  for (const region of parsed.content.querySelectorAll(".live")) {
    const current = document.getElementById(region.id);
    // An open dialog stays open.
    if (current) Idiomorph.morph(current, region, { callbacks: { beforeAttributeUpdated: (name) => name !== "open" } });
  }
  refocus();
  document.dispatchEvent(new Event(updated));
}

function setFailures(count: number): void {
  failures = count;
  find("#offline").hidden = failures <= quietFailures;
}

function disconnect(): void {
  clearTimeout(retry);
  source?.close();
}

/** Opens the page's stream afresh, if it has one and is in view. */
export function connect(): void {
  disconnect();
  const url = document.body.dataset.live;
  if (!url || document.hidden) return;
  source = new EventSource(url);
  source.addEventListener("regions", (event) => {
    setFailures(0);
    redraw(event.data);
  });
  source.addEventListener("leave", (event) => {
    disconnect();
    if (!leaving) location.replace(event.data);
  });
  // The browser's own retry gives up at the first error page from a proxy.
  source.addEventListener("error", () => {
    disconnect();
    retry = setTimeout(connect, backoff(failures));
    setFailures(failures + 1);
  });
  showLog(source);
}

document.addEventListener("visibilitychange", connect);
// A form that signs out or deletes has its own next page, which the stream must not overtake.
addEventListener("submit", (event) => {
  leaving = !event.defaultPrevented;
});
addEventListener("pageshow", () => {
  leaving = false;
});
