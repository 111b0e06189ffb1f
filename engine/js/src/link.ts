// A link is the game's own page with an invite in the fragment, which a browser sends to no server.

const MARK = "#join=";

/** @internal */
export function linkTo(invite: string): string {
  const page = globalThis.location?.href.split("#")[0] ?? "";
  // Slashes, colons and commas are left as they are, to keep the link short.
  return page + MARK + encodeURIComponent(invite).replace(/%(2F|3A|2C)/g, decodeURIComponent);
}

/** Returns the invite in a `match.link`, which by default is this page's address. */
export function inviteIn(link: string = globalThis.location?.href ?? ""): string | undefined {
  const invite = link.split(MARK)[1];
  return invite?.replace(/%[0-7][\da-f]/gi, decodeURIComponent) || undefined;
}
