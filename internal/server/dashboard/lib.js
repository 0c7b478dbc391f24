// Copies the packages that the page imports into web/lib, where `go install` finds them with no build
// step. With --check, it fails instead if a copy differs from its package.
import { readFileSync, writeFileSync } from "node:fs";

const copies = {
  "preact.mjs": "preact/dist/preact.mjs",
  "hooks.mjs": "preact/hooks/dist/hooks.mjs",
  "preact-LICENSE.txt": "preact/LICENSE",
  "htm.mjs": "htm/dist/htm.mjs",
  "htm-LICENSE.txt": "htm/LICENSE",
};

for (const [name, source] of Object.entries(copies)) {
  const [target, wanted] = [`web/lib/${name}`, readFileSync(`node_modules/${source}`)];
  if (!process.argv.includes("--check")) {
    writeFileSync(target, wanted);
  } else if (!readFileSync(target).equals(wanted)) {
    throw new Error(`${target} is not ${source}; npm run lib copies it`);
  }
}
