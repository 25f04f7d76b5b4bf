// Bundles each file in browser/entries into assets/dist, which Go embeds.
import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const outdir = "assets/dist";
await rm(outdir, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["browser/entries/*.ts"],
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  metafile: true,
  logLevel: "warning",
});

// The bundled libraries' licences ask that their notices go with every copy.
const folders = Object.keys(metafile.inputs).flatMap(
  (input) => input.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
);
let notices = "";
for (const folder of [...new Set(folders)].sort()) {
  const licence = (await readdir(folder)).find((name) => /^licen[cs]e/i.test(name));
  const text = licence
    ? await readFile(`${folder}/${licence}`, "utf8")
    : `Licence: ${JSON.parse(await readFile(`${folder}/package.json`, "utf8")).license}`;
  notices += `== ${folder.replace("node_modules/", "")}\n\n${text.trim()}\n\n`;
}
await writeFile(`${outdir}/licenses.txt`, notices);
