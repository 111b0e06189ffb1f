// Reads a replay from a web server, a part at a time.

const PARTIAL_CONTENT = 206;
/** What a status means, in answer to a request for the first byte. @type {Record<number, string | undefined>} */
const FAILURES = { 404: "there is no such file beside this page", 416: "the file is empty" };

/**
 * @param {string} url
 * @param {number} offset
 * @param {number} length
 * @returns {Promise<Response>}
 */
function fetchRange(url, offset, length) {
  return fetch(url, { headers: { Range: `bytes=${offset}-${offset + length - 1}` }, cache: "no-store" }).catch(() => {
    throw new Error("the server cannot be reached");
  });
}

/**
 * From a server that serves no ranges, the whole file is fetched and left with the browser.
 * @param {string} url
 * @returns {Promise<{size: number, read: (offset: number, length: number) => Promise<Uint8Array>}>}
 */
export async function openFile(url) {
  const first = await fetchRange(url, 0, 1);
  if (!first.ok) throw new Error(FAILURES[first.status] ?? `the server answered with status ${first.status}`);
  const whole = first.status === PARTIAL_CONTENT ? undefined : await first.blob();
  const size = whole?.size ?? Number(first.headers.get("Content-Range")?.split("/")[1]);
  if (!Number.isSafeInteger(size)) throw new Error("the server does not say how long the replay is");
  return {
    size,
    async read(offset, length) {
      if (whole) return new Uint8Array(await whole.slice(offset, offset + length).arrayBuffer());
      const part = await fetchRange(url, offset, length);
      if (part.status !== PARTIAL_CONTENT) throw new Error(`the server answered with status ${part.status}`);
      return new Uint8Array(await part.arrayBuffer());
    },
  };
}
