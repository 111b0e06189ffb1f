//go:build !js

package cli

import (
	"fmt"
	"io"
	"os"
)

// maxTextFile bounds a level, a language, an identity and an ignore list.
const maxTextFile = 1 << 20

var errLargeFile = fmt.Errorf("the file is too large: the limit is %d MiB", maxTextFile>>20)

// ReadTextFile reads no further than the limit, since a pipe or a device has no size to check.
func ReadTextFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxTextFile+1))
	if len(text) > maxTextFile {
		return nil, &os.PathError{Op: "read", Path: path, Err: errLargeFile}
	}
	return text, err
}
