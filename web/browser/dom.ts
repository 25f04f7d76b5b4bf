/** Returns the element that the page is known to have. */
export function find<T extends Element = HTMLElement>(selector: string, within: ParentNode = document): T {
  const element = within.querySelector<T>(selector);
  if (!element) throw new Error(`the page has no ${selector}`);
  return element;
}

/** Handles an event on every element that matches, now or after a live update. */
export function on<K extends keyof DocumentEventMap>(
  type: K,
  selector: string,
  handle: (element: HTMLElement, event: DocumentEventMap[K]) => void,
): void {
  document.addEventListener(type, (event) => {
    const element = event.target instanceof Element && event.target.closest<HTMLElement>(selector);
    if (element) handle(element, event);
  });
}

/** The event that the document gets after each live update. */
export const updated = "yurt:updated";

/** How long to wait before trying a connection again, in milliseconds. */
export function backoff(failures: number): number {
  return Math.min(250 * 2 ** failures, 3000);
}
