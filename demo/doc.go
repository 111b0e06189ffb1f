// Package demo holds the games that show the engine at work: the arena's command and page, the
// builder, and hockey. Nothing in it is part of the library's API.
package demo
