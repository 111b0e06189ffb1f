//go:build !js

package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
)

// writeArchive adds the extension to a path, and returns that.
func writeArchive(path string, contents fs.FS, zipped bool) (_ string, err error) {
	var data bytes.Buffer
	if zipped {
		archive := zip.NewWriter(&data)
		path, err = path+".zip", errors.Join(archive.AddFS(contents), archive.Close())
	} else {
		compressor := gzip.NewWriter(&data)
		archive := tar.NewWriter(compressor)
		path, err = path+".tar.gz", errors.Join(archive.AddFS(contents), archive.Close(), compressor.Close())
	}
	if err != nil {
		return "", err
	}
	return path, os.WriteFile(path, data.Bytes(), 0o644)
}
