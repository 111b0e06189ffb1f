//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestHugeFileOfTheWrongKindIsRefusedUnread(t *testing.T) {
	t.Parallel()
	const size = 4 << 30 // sparse, so it takes no room on the disk
	folder := t.TempDir()
	huge, identity := filepath.Join(folder, "film"), filepath.Join(folder, "identity")
	for _, name := range []string{huge, identity + ".ignored"} {
		must(t, os.WriteFile(name, nil, 0o600))
		must(t, os.Truncate(name, size))
	}
	host := func(flag, file string) []string { return []string{"host", "--listen", "127.0.0.1:0", flag, file} }
	for _, test := range []struct {
		args     []string
		mentions string
	}{
		{host("--level", huge), "the limit is 1 MiB"},
		{host("--language", huge), "the limit is 1 MiB"},
		{host("--identity", huge), "the limit is 1 MiB"},
		{host("--identity", identity), "the limit is 1 MiB"},
		{host("--record", huge), "not a replay"},
		{[]string{"replay", "--verify", huge}, "not a peerfray replay"},
	} {
		p := run(t, peerfray(t), test.args...)
		if p.exitCode() != 1 || !strings.Contains(p.text(), test.mentions) {
			t.Errorf("%v gave: %s", test.args, p.text())
		}
	}
}
