// Command prompt tries the default page: it asks a question with no newline, and then exits while a
// timer and an event handler are still set.
package main

import (
	"fmt"
	"os"
	"syscall/js"
	"time"
)

func main() {
	js.Global().Call("addEventListener", "resize", js.FuncOf(func(js.Value, []js.Value) any { return nil }))
	go func() {
		for range time.Tick(100 * time.Millisecond) {
			continue
		}
	}()
	var name string
	fmt.Print("Your name? ")
	_, _ = fmt.Scanln(&name)
	fmt.Printf("Goodbye, %s.", name)
	os.Exit(3)
}
