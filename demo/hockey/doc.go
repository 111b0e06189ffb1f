// Command hockey is the example of a rollback game. People play in their browsers. A terminal peer
// serves the page, and watches or plays as a bot.
//
//	go run ./demo/hockey host
package main
