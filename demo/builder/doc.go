// Command builder is a second game on the engine: a map of tiles that players build together in
// their browsers.
//
//	go run ./demo/builder --save park.save
//
// The same package is the browser's program, which package page builds when it is needed.
package main
