// Fetches a game's WebAssembly compressed, even from a static host that compresses nothing.

/** How every WebAssembly module begins. */
const MAGIC = [0, 0x61, 0x73, 0x6d];

/**
 * @param {import("./peerfray.js").Build} build
 * @returns {Promise<ReadableStream<Uint8Array>>} the module's bytes
 */
export async function download(build) {
  const form = build.exported ? await chooseForm(build.id) : undefined;
  if (form) {
    const packed = await fetch(`game.wasm${form.suffix}?${build.id}`).catch(() => null);
    // Some hosts refuse a file whose type they do not know, and some answer with the page instead.
    if (packed?.ok && packed.body && !packed.headers.get("Content-Type")?.startsWith("text/html")) return unpack(packed.body, form.unpacker);
  }
  const response = await fetch(`game.wasm?${build.id}`);
  if (!response.ok || !response.body) throw new Error(`the game did not load: status ${response.status}`);
  return response.body;
}

/**
 * Returns the compressed file that the page should unpack itself, unless the host does better.
 * @param {string} id
 * @returns {Promise<{suffix: string, unpacker: DecompressionStream} | undefined>}
 */
async function chooseForm(id) {
  const [brotli, gzip] = ["brotli", "gzip"].map(unpackerFor);
  if (brotli) return { suffix: ".br", unpacker: brotli };
  const offer = await fetch(`game.wasm?${id}`, { method: "HEAD" }).catch(() => null);
  return gzip && offer?.headers.get("Content-Encoding") !== "br" ? { suffix: ".gz", unpacker: gzip } : undefined;
}

/**
 * @param {string} format
 * @returns {DecompressionStream | undefined} if this browser has one
 */
function unpackerFor(format) {
  try {
    return new DecompressionStream(/** @type {CompressionFormat} */ (format));
  } catch {
    return undefined;
  }
}

/**
 * Some hosts label a compressed file with a Content-Encoding, and then the browser has unpacked it
 * already. Others compress it again, so the header cannot tell the two apart.
 * @param {ReadableStream<Uint8Array<ArrayBuffer>>} body
 * @param {DecompressionStream} unpacker
 * @returns {Promise<ReadableStream<Uint8Array>>}
 */
async function unpack(body, unpacker) {
  const [peeked, whole] = body.tee();
  const reader = peeked.getReader();
  /** @type {number[]} */
  const start = [];
  while (start.length < MAGIC.length) {
    const { value } = await reader.read();
    if (!value) break;
    start.push(...value.subarray(0, MAGIC.length));
  }
  void reader.cancel();
  return MAGIC.every((byte, i) => start[i] === byte) ? whole : whole.pipeThrough(unpacker);
}
