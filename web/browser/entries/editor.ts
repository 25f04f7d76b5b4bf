// The template editor. It takes the place of the form's text areas, and has the server check each edit.
import { find, on } from "../dom";
import { findingOf, verdict } from "../editor/findings";
import { Workspace } from "../editor/workspace";

const typingPause = 350;

const form = find<HTMLFormElement>("#editor");
const status = find("#verdict");
let unsaved = form.dataset.unsaved !== undefined;
let pause: number | undefined;
let checking = new AbortController();

const workspace = new Workspace(find("#source"), find("#file-tabs"), edited);
const given = new FormData(form);
const paths = given.getAll("path").map(String);
for (const [i, content] of given.getAll("content").entries()) workspace.add(paths[i] ?? "", String(content));
workspace.open(paths.find((path) => /\.(hcl|nomad)$/.test(path)) ?? paths[0] ?? "");

form.addEventListener("formdata", ({ formData }) => {
  for (const [path, content] of workspace.files) {
    formData.append("path", path);
    formData.append("content", content);
  }
});

function edited(): void {
  unsaved = true;
  document.querySelector("#refusal")?.remove();
  status.textContent = "Checking…";
  checking.abort();
  clearTimeout(pause);
  pause = setTimeout(check, typingPause);
}

async function check(): Promise<void> {
  checking = new AbortController();
  const { signal } = checking;
  try {
    const request: RequestInit = { method: "POST", body: new FormData(form), redirect: "error", signal };
    const reply = await fetch(form.dataset.check ?? "", request);
    if (!reply.ok) throw new Error(reply.statusText);
    show(new DOMParser().parseFromString(await reply.text(), "text/html"));
  } catch {
    if (!signal.aborted) status.textContent = "Not checked: offline or signed out";
  }
}

function show(panels: Document): void {
  for (const panel of ["#problems", "#preview"]) find(panel).replaceChildren(...find(panel, panels).childNodes);
  const listed = [...find("#problems").querySelectorAll<HTMLElement>("[data-finding]")];
  for (const element of listed) Object.assign(element, { role: "link", tabIndex: 0 });
  const findings = listed.map(findingOf);
  workspace.mark(findings);
  status.textContent = verdict(findings);
}

function askForPath(question: string, suggestion: string): string | undefined {
  const path = prompt(question, suggestion)?.trim();
  if (!path || path === suggestion) return undefined;
  return workspace.has(path) ? askForPath(`There is already a file ${path}. Choose another name:`, path) : path;
}

on("click", "#add-file", () => {
  const path = askForPath("Name of the new file:", "");
  if (!path) return;
  workspace.add(path, "");
  workspace.open(path)?.focus();
  edited();
});
on("click", "#rename-file", () => {
  const path = askForPath("New name:", workspace.current);
  if (path) workspace.move(path);
});
on("click", "#remove-file", () => {
  if (workspace.files.length === 1) alert("A template needs at least one file.");
  else if (confirm(`Remove ${workspace.current}?`)) workspace.move();
});
on("click", "[data-finding]", (element) => workspace.goTo(findingOf(element)));
on("keydown", "[data-finding]", (element, event) => {
  if (event.key !== "Enter") return;
  event.preventDefault(); // the editor would take it for a line break
  element.click();
});

on("click", "[data-panel]", (chosen) => {
  for (const tab of document.querySelectorAll<HTMLElement>("[data-panel]")) {
    tab.ariaCurrent = tab === chosen ? "true" : null;
    find(`#${tab.dataset.panel}`).hidden = tab !== chosen;
  }
});

form.addEventListener("submit", () => {
  unsaved = false;
});
addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});

status.textContent = "Checking…";
void check();
