// Package page serves a game to browsers, with no build step for its author.
//
// [New] returns a handler for online.Options.Page. The first time that a browser asks, it compiles
// the game to WebAssembly from the source that the program was built from, and keeps the result in
// the user's cache folder. That needs Go on the PATH, unless the program carries a build.
//
// [Enter] gets a player into a match. In a browser it shows a screen on which to host, join or ask
// for a quick match, so a game needs no HTML or JavaScript of its own.
//
// Beside the game's own files it serves game.wasm, and two modules for a page's scripts:
// peerfray.js, which loads the game and finds the invite, and peerfray-seat.js, which keeps a tab
// the same player across reloads.
//
// The package compiles for browsers too, so that one main function can serve for both.
package page

import "io/fs"

// DefaultPolicy is the Content-Security-Policy that a [Page] is served with. The page may load its own
// files, use the blobs that it makes (as audio libraries do), and connect to any tracker or relay.
const DefaultPolicy = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval' blob:; style-src 'self' 'unsafe-inline'; " +
	"connect-src * ws: wss: data: blob:; img-src 'self' data: blob:; media-src 'self' data: blob:"

// Options configure a page. The zero value runs this same program in the browser, on a page that
// shows what it prints, gives it what is typed as standard input, and has a canvas with the id "canvas".
type Options struct {
	// Main is the import path of the program to compile. The default is this one's.
	Main string
	// Files are the page: index.html and whatever lies beside it.
	Files fs.FS
	// Built, if it holds what [Page.Pack] wrote, is served instead of compiling anything.
	Built fs.FS
	// Small compiles without inlining, for a download that is a twelfth smaller and code that is slower.
	Small bool
	// Policy takes the place of [DefaultPolicy]. An exported page has whatever policy its host sends.
	Policy string
	// Report, if set, is told what a person should know of the build, from another goroutine.
	Report func(string)
}
