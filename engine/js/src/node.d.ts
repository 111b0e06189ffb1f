// All that this package needs of Node. Its own types would let a browser's module use Node by mistake.
declare module "node:fs/promises" {
  export function readFile(path: URL): Promise<Uint8Array<ArrayBuffer>>;
}
