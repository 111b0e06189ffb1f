//go:build !linux && !js

package main

import "log"

func main() { log.Fatal("the benchmark needs Linux's network namespaces") }
