//go:build !js

package page

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/andybalholm/brotli"
)

// brotliOptions take about as long as gzip's best, beside which they run, so a first page load waits
// no longer. The window is the largest that browsers take.
var brotliOptions = brotli.WriterOptions{Quality: 7, LGWin: 24}

// compress writes PATH.gz and PATH.br. Browsers ask for Brotli only over HTTPS, so both are needed.
func compress(path string, plain []byte) error {
	written := make(chan error)
	go func() { written <- os.WriteFile(path+".br", withBrotli(plain), 0o600) }()
	return errors.Join(os.WriteFile(path+".gz", withGzip(plain), 0o600), <-written)
}

func withGzip(plain []byte) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // the level is valid
	_, _ = w.Write(plain)                                      // and a buffer takes all
	_ = w.Close()
	return packed.Bytes()
}

func withBrotli(plain []byte) []byte {
	var packed bytes.Buffer
	w := brotli.NewWriterOptions(&packed, brotliOptions)
	_, _ = w.Write(plain) // a buffer takes all
	_ = w.Close()
	return packed.Bytes()
}

func decompress(built fs.FS, name string) ([]byte, error) {
	file, err := built.Open(name + ".gz")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	plain, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(plain)
}

// openFor opens a built file in the smallest form that a request accepts, and returns that form's
// Content-Encoding. Every browser accepts gzip. Any other client gets the gzip file and no coding, and
// must have it unpacked.
func openFor(r *http.Request, built fs.FS, name string) (file fs.File, coding string, err error) {
	if accepts(r, "br") {
		if file, err := built.Open(name + ".br"); err == nil {
			return file, "br", nil
		}
	}
	if accepts(r, "gzip") {
		coding = "gzip"
	}
	file, err = built.Open(name + ".gz")
	return file, coding, err
}

func accepts(r *http.Request, coding string) bool {
	for offer := range strings.SplitSeq(r.Header.Get("Accept-Encoding"), ",") {
		if name, parameters, _ := mime.ParseMediaType(offer); name == coding {
			weight, unstated := strconv.ParseFloat(parameters["q"], 64)
			return unstated != nil || weight > 0
		}
	}
	return false
}
