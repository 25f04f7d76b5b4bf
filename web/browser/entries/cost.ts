// Keeps the cost on the form for a new space in step with what is typed.
import { find, on } from "../dom";

const typingPause = 300;

let timer: number | undefined;
let pending: AbortController | undefined;

async function refresh(form: HTMLFormElement): Promise<void> {
  pending = new AbortController();
  const reply = await fetch("/spaces/new/cost", {
    method: "POST",
    body: new FormData(form),
    redirect: "error",
    signal: pending.signal,
  });
  if (reply.ok) find("#cost").innerHTML = await reply.text();
}

on("input", "form:has(#cost)", (form) => {
  clearTimeout(timer);
  pending?.abort();
  // The server checks again when the form is sent, so a failure here loses nothing.
  timer = setTimeout(() => refresh(form as HTMLFormElement).catch(() => undefined), typingPause);
});
