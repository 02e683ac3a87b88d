// Package configs holds the presets: config files that are built into hdet.
//
// A preset applies by itself when a data set is given by the preset's name, and
// `--config NAME` applies it to any other set. Flags, the environment and the user's
// own config file all beat it.
package configs

import (
	"embed"
	"strings"
)

//go:embed *.yaml
var files embed.FS

// Preset returns the YAML of the preset with that name, in any letter case.
func Preset(name string) (yaml []byte, ok bool) {
	yaml, err := files.ReadFile(strings.ToLower(name) + ".yaml")
	return yaml, err == nil
}

// Names returns the names of the presets, sorted.
func Names() []string {
	entries, _ := files.ReadDir(".") // the root of an embedded tree is always there
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".yaml")
	}
	return names
}
