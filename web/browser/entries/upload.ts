// The import form's choice of files: by either button or by dropping, the last choice stands.
import { find } from "../dom";

const zone = find("#dropzone");
const inputs = zone.querySelectorAll("input");
const name = find<HTMLInputElement>("input[name=name]");
// The server skips these too, but they can be far larger than an upload may be.
const skipped = /(^|\/)(\.git|node_modules)(\/|$)/;
const namesShown = 8;

function choose(files: File[]): void {
  const transfer = new DataTransfer();
  for (const file of files) {
    const path = file.webkitRelativePath || file.name;
    if (!skipped.test(path)) transfer.items.add(new File([file], path));
  }
  for (const input of inputs) input.value = "";
  find<HTMLInputElement>("input", zone).files = transfer.files;

  const paths = [...transfer.files].map((file) => file.name);
  const more = paths.length > namesShown ? ` and ${paths.length - namesShown} more` : "";
  find("#chosen").textContent = paths.slice(0, namesShown).join(", ") + more;
  name.value ||= paths[0]?.toLowerCase().match(/[a-z0-9]+([-_][a-z0-9]+)*/)?.[0] ?? "";
}

async function filesIn(entry: FileSystemEntry): Promise<File[]> {
  if (skipped.test(entry.fullPath)) return [];
  if (entry.isFile) {
    const file = await new Promise<File>((done, fail) => (entry as FileSystemFileEntry).file(done, fail));
    return [new File([file], entry.fullPath.slice(1))];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: File[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((done, fail) => reader.readEntries(done, fail));
    if (batch.length === 0) return files;
    for (const child of batch) files.push(...(await filesIn(child)));
  }
}

for (const input of inputs) input.addEventListener("change", () => choose([...(input.files ?? [])]));

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  zone.classList.add("over");
});
document.addEventListener("dragleave", () => zone.classList.remove("over"));
document.addEventListener("drop", async (event) => {
  const entries = [...(event.dataTransfer?.items ?? [])].flatMap((item) => item.webkitGetAsEntry() ?? []);
  zone.classList.remove("over");
  if (entries.length === 0) return;
  event.preventDefault();
  choose((await Promise.all(entries.map(filesIn))).flat());
});
