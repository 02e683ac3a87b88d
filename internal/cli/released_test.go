package cli

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hierdet/hdet/internal/toy"
)

var record = flag.String("record", "", "write the list of commands and flags to this file, for a release")

// usages lists a command, each spelling of each of its flags, and the same for those below it.
func usages(cmd *cobra.Command) []string {
	lines := []string{cmd.CommandPath()}
	add := func(f *pflag.Flag) {
		values := []string{" VALUE"}
		if choice, ok := f.Value.(*oneOf); ok {
			for _, word := range choice.words {
				values = append(values, " "+word)
			}
		}
		if f.NoOptDefVal != "" {
			values = []string{""}
		}
		for _, value := range values {
			lines = append(lines, cmd.CommandPath()+" --"+f.Name+value)
			if f.Shorthand != "" {
				lines = append(lines, cmd.CommandPath()+" -"+f.Shorthand+value)
			}
		}
	}
	cmd.LocalFlags().VisitAll(add)
	cmd.InheritedFlags().VisitAll(add)
	for _, sub := range cmd.Commands() {
		lines = append(lines, usages(sub)...)
	}
	return lines
}

func TestReleasedCommandsAndFlagsRemain(t *testing.T) {
	have := usages(newRoot())
	slices.Sort(have)
	if *record != "" {
		toy.Check(os.WriteFile(*record, []byte(strings.Join(have, "\n")+"\n"), 0o666))
	}
	listings := toy.Must(filepath.Glob(filepath.Join(checkout, "testdata", "releases", "*", "commands.txt")))
	if len(listings) == 0 {
		t.Fatal("testdata/releases lists no release")
	}
	for _, listing := range listings {
		for line := range strings.Lines(string(toy.Must(os.ReadFile(listing)))) {
			if line = strings.TrimSpace(line); !slices.Contains(have, line) {
				t.Errorf("`%s` worked in release %s, and is gone", line, filepath.Base(filepath.Dir(listing)))
			}
		}
	}
}
