package compat

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/hierdet/hdet/internal/toy"
)

// tolerance allows for the rounding of other processors' kernels. It is relative above 1.
const tolerance = 2e-3

// answers collects lines of words and numbers.
type answers struct{ strings.Builder }

func (a *answers) say(format string, args ...any) {
	a.WriteString(strings.NewReplacer("[", "[ ", "]", " ]").Replace(fmt.Sprintf(format, args...)) + "\n")
}

// A subject is a stored file, and the questions put to it.
type subject struct {
	name string
	ask  func(t *testing.T, a *answers, path string)
	// write makes a missing file. It is nil for those that the tests of their own packages make.
	write func(t *testing.T, path string) error
}

func TestAnswersAreThoseOfTheRelease(t *testing.T) {
	for _, s := range append(detectors, models...) {
		t.Run(s.name, func(t *testing.T) {
			var path string
			if s.name != builtIn {
				path = toy.Stored(s.name+".hdet", func(path string) error { return s.write(t, path) })
			}
			var a answers
			s.ask(t, &a, path)
			recorded := toy.Stored(filepath.Join("answers", s.name+".txt"), func(path string) error {
				return os.WriteFile(path, []byte(a.String()), 0o666)
			})
			got, want := strings.Split(a.String(), "\n"), strings.Split(string(toy.Must(os.ReadFile(recorded))), "\n")
			for i := range min(len(got), len(want)) {
				if !agree(got[i], want[i]) {
					t.Fatalf("%s:%d:\n got %s\nwant %s", recorded, i+1, got[i], want[i])
				}
			}
			if len(got) != len(want) {
				t.Errorf("%d answers, but %s has %d", len(got), recorded, len(want))
			}
		})
	}
}

func agree(got, want string) bool {
	a, b := strings.Fields(got), strings.Fields(want)
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		x, errX := strconv.ParseFloat(a[i], 64)
		y, errY := strconv.ParseFloat(b[i], 64)
		if a[i] != b[i] && (errX != nil || errY != nil || !(math.Abs(x-y) <= tolerance*max(1, math.Abs(y)))) {
			return false
		}
	}
	return true
}

// expectSameFile expects a model that was read from path to be saved as the same bytes.
func expectSameFile(t *testing.T, path string, save func(path string) error) {
	t.Helper()
	again := filepath.Join(t.TempDir(), "again.hdet")
	toy.Check(save(again))
	if !bytes.Equal(toy.Must(os.ReadFile(again)), toy.Must(os.ReadFile(path))) {
		t.Errorf("%s changes when it is read and saved", path)
	}
}
