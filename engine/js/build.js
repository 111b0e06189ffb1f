// Builds dist: the modules, their types, and the two programs in WebAssembly. It needs Go.

import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL(".", import.meta.url)));
const run = (program, ...args) =>
  execFileSync(program, args, { env: { ...process.env, GOOS: "js", GOARCH: "wasm" }, stdio: ["ignore", 2, 2] });

rmSync("dist", { recursive: true, force: true });
// Comments are for the types, which editors show, and not for players to download.
run(process.execPath, "node_modules/typescript/bin/tsc", "--declaration", "--emitDeclarationOnly");
run(process.execPath, "node_modules/typescript/bin/tsc", "--removeComments", "--noCheck");

for (const [source, file] of [
  ["online", "dist/peerfray.wasm"],
  ["simulator", "dist/testing.wasm"],
]) {
  run("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", file, `./internal/${source}`);
  writeFileSync(file, joinData(readFileSync(file)));
}

// Go's loader must be the compiler's own. As a function it sets its globals only when it is called.
const goRoot = execFileSync("go", ["env", "GOROOT"], { encoding: "utf8" }).trim();
const loader = readFileSync(`${goRoot}/lib/wasm/wasm_exec.js`, "utf8").replace(/^\t+(\/\/.*\n)?/gm, "");
writeFileSync("dist/go.js", `export function install() {\n${loader}const { fs, Go } = globalThis;\nreturn Go;\n}\n`);
writeFileSync(
  "LICENSE",
  `${readFileSync("../../LICENSE")}\nThe WebAssembly and dist/go.js include parts of Go, which is under a BSD licence: https://go.dev/LICENSE\n`,
);

/**
 * Returns a module with its data in one segment, which compresses an eighth smaller than the 100,000
 * that Go's linker makes. Package page does the same for games in Go.
 * @param {Buffer} module
 */
function joinData(module) {
  const [dataSection, constant, end] = [11, 0x41, 0x0b];
  let at = 8;
  const read = () => (module[at] < 0x80 ? module[at++] : module[at++] - 0x80 + 0x80 * read());
  const write = (n) => (n < 0x80 ? [n] : [(n & 0x7f) | 0x80, ...write(n >>> 7)]);
  while (module[at++] !== dataSection) at = read() + at;
  const before = module.subarray(0, at);
  read();
  const segments = Array.from({ length: read() }, () => {
    const [mode, opening, address, closing, size] = [read(), read(), read(), read(), read()];
    if (mode !== 0 || opening !== constant || closing !== end) throw new Error("Go's linker has changed how it lays out data");
    at += size;
    return { address, data: module.subarray(at - size, at) };
  });
  const memory = Buffer.alloc(segments.reduce((size, { address, data }) => Math.max(size, address + data.length), 0));
  for (const { address, data } of segments) memory.set(data, address);
  const header = [1, 0, constant, 0, end, ...write(memory.length)];
  return Buffer.concat([before, Buffer.from([...write(header.length + memory.length), ...header]), memory, module.subarray(at)]);
}
