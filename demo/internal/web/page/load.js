const BUILD_POLL_MS = 500;

/**
 * Starts the WebAssembly peer, once the program that serves this page has built it.
 * @param {(text: string) => void} report says what is being waited for
 * @returns {Promise<void>}
 */
export async function loadPeer(report) {
  for (;;) {
    /** @type {{done: boolean, error: string}} */
    const build = await (await fetch("build")).json();
    if (build.error) throw new Error(build.error);
    if (build.done) break;
    report("Preparing the game. The first time, this can take a minute…");
    await new Promise((resolve) => setTimeout(resolve, BUILD_POLL_MS));
  }
  report("Loading…");
  const download = fetch("peerfray.wasm");
  await import(new URL("wasm_exec.js", import.meta.url).href);
  const go = new Go();
  const { instance } = await WebAssembly.instantiateStreaming(download, go.importObject);
  void go.run(instance);
}

/**
 * Returns the link to the match. A page at a door's root is for the one match behind it.
 * @returns {Promise<string>}
 */
export async function findInvite() {
  const link = new URL(location.href);
  link.hash = "";
  link.pathname = link.pathname.replace(/[.,)]+$/, "");
  if (link.pathname.endsWith("/")) {
    /** @type {{code: string}[]} */
    const matches = await (await fetch("v1/matches")).json();
    if (matches.length !== 1) throw new Error("there is no match here; ask for an invite link");
    link.pathname += matches[0].code;
  }
  return link.href;
}
