//go:build !js

// Package web holds the demo's page.
package web

import (
	"context"
	"embed"
	"io/fs"

	"github.com/peerfray/peerfray/engine/page"
)

//go:embed page/*.html page/*.css page/*.js prebuilt
var embedded embed.FS

// New returns the page. It tells report what a person should know of its build.
func New(ctx context.Context, report func(string)) *page.Page {
	files, _ := fs.Sub(embedded, "page") // both folders are embedded above
	built, _ := fs.Sub(embedded, "prebuilt")
	return page.New(ctx, page.Options{Main: "github.com/peerfray/peerfray/demo/cmd/wasm", Files: files, Built: built, Small: true, Report: report})
}
