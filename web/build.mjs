// Bundles each file in browser/entries into assets/dist, which Go embeds.
import { rm } from "node:fs/promises";
import { build } from "esbuild";

const outdir = "assets/dist";
await rm(outdir, { recursive: true, force: true });
await build({
  entryPoints: ["browser/entries/*.ts"],
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  logLevel: "warning",
});
