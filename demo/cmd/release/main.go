//go:build !js

// Command release builds archives of peerfray and peerfray-tracker that need no Go, since the
// browser version is inside. Run it in a clone.
//
//	go run ./demo/cmd/release DIR
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/peerfray/peerfray/demo/internal/web"
)

type release struct {
	Folder  string   `arg:"" name:"dir" type:"path" help:"Where to write. It is created if missing."`
	Targets []string `default:"linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64" help:"The platforms."`
}

func main() {
	command := kong.Parse(&release{}, kong.Name("release"))
	command.FatalIfErrorf(command.Run())
}

func (r *release) Run() error {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/peerfray/peerfray").Output()
	if err != nil {
		return fmt.Errorf("run this inside a clone of peerfray: %w", err)
	}
	scratch, err := os.MkdirTemp("", "peerfray-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	root := strings.TrimSpace(string(module))
	overlay, err := overlayBrowserBuild(root, scratch)
	if err == nil {
		err = os.MkdirAll(r.Folder, 0o755)
	}
	for i := 0; i < len(r.Targets) && err == nil; i++ {
		err = r.build(r.Targets[i], root, overlay, scratch)
	}
	return err
}

// overlayBrowserBuild returns a file that has the compiler see the build where the page embeds one,
// so that nothing is written into the clone.
func overlayBrowserBuild(root, scratch string) (string, error) {
	ctx, packed := context.Background(), filepath.Join(scratch, "browser")
	if err := web.New(ctx, func(text string) { fmt.Println(text) }).Pack(ctx, packed); err != nil {
		return "", err
	}
	files, err := os.ReadDir(packed)
	if err != nil {
		return "", err
	}
	replaced := map[string]string{}
	for _, file := range files {
		replaced[filepath.Join(root, "demo", "internal", "web", "prebuilt", file.Name())] = filepath.Join(packed, file.Name())
	}
	text, _ := json.Marshal(map[string]any{"Replace": replaced}) // strings always encode
	overlay := filepath.Join(scratch, "overlay.json")
	return overlay, os.WriteFile(overlay, text, 0o600)
}

func (r *release) build(target, root, overlay, scratch string) error {
	system, processor, _ := strings.Cut(target, "/")
	name := "peerfray-" + system + "-" + processor
	contents := filepath.Join(scratch, name)
	folder := filepath.Join(contents, name)
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-overlay", overlay, "-o", folder+"/", "./demo/cmd/peerfray", "./host/cmd/peerfray-tracker")
	build.Dir, build.Env = root, append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor)
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building for %s: %w\n%s", target, err, output)
	}
	if err := addDocuments(root, folder); err != nil {
		return err
	}
	archive, err := writeArchive(filepath.Join(r.Folder, name), os.DirFS(contents), system == "windows")
	if err == nil {
		fmt.Println(archive)
	}
	return err
}

func addDocuments(root, folder string) error {
	for _, name := range []string{"README.md", "LICENSE"} {
		text, err := os.ReadFile(filepath.Join(root, name))
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, name), text, 0o644)
		}
		if err != nil {
			return err
		}
	}
	return os.CopyFS(filepath.Join(folder, "docs"), os.DirFS(filepath.Join(root, "docs")))
}
