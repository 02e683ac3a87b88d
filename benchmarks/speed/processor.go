package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
)

// processorName describes the machine by what Linux tells of its first core.
func processorName() (string, error) {
	text, err := os.ReadFile("/proc/cpuinfo")
	first, _, _ := strings.Cut(string(text), "\n\n")
	fields := map[string]string{}
	for line := range strings.Lines(first) {
		key, value, _ := strings.Cut(line, ":")
		fields[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	vectors := slices.DeleteFunc(strings.Fields(fields["flags"]+fields["Features"]), func(flag string) bool {
		return !slices.Contains([]string{"avx2", "avx512bw", "avx512_vnni", "asimd", "asimddp"}, flag)
	})
	return fmt.Sprintf("%d cores of %s (%s, family %s, model %s) with %s",
		runtime.NumCPU(), fields["model name"], runtime.GOARCH, fields["cpu family"], fields["model"], strings.Join(vectors, ", ")), err
}
