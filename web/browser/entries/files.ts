// Uploads files into the folder that a space's Files page shows, each as one streamed request.
import { find } from "../dom";

const picker = find<HTMLInputElement>("#upload");
const status = find("#upload-status");

/** Resolves to the reason why a file was not stored, or to "". Unlike fetch, XMLHttpRequest reports progress. */
function send(file: File): Promise<string> {
  const query = new URLSearchParams({
    path: `${picker.dataset.folder}/${file.name}`,
    replace: String(find<HTMLInputElement>("#replace").checked),
  });
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("PUT", `${picker.dataset.url}?${query}`);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => {
      status.textContent = `Uploading ${file.name}: ${Math.floor((100 * loaded) / (total || 1))}%`;
    };
    request.onload = () => resolve(request.status < 300 ? "" : (request.response?.detail ?? request.statusText));
    request.onerror = () => resolve("it is a folder, or the connection broke");
    request.send(file);
  });
}

async function upload(files: File[]): Promise<void> {
  const faults = [];
  for (const file of files) {
    const fault = await send(file);
    if (fault) faults.push(`${file.name} was not uploaded: ${fault}`);
  }
  picker.value = "";
  if (faults.length === 0) location.reload();
  else status.textContent = [`Uploaded ${files.length - faults.length} of ${files.length}.`, ...faults].join("\n");
}

picker.addEventListener("change", () => upload([...(picker.files ?? [])]));
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  if (event.dataTransfer?.files.length) upload([...event.dataTransfer.files]);
});
