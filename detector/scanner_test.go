package detector

import (
	"bytes"
	"runtime/debug"
	"testing"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/modelfile"
)

const importedModel = "../testdata/detector-v1-imported.hdet"

func TestSteadyStateAllocatesNothing(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection would empty the kernels' pools
	toys, flag := must(imaging.Load(toyScene)), imaging.New(90, 80, 1)
	for i := range 32 * 38 {
		if x, y := i%32, i/32; x < 20+max(y-19, 19-y)*2/3 {
			flag.Pix[(20+y)*flag.Width+28+x] = 230
		}
	}
	for file, picture := range map[string]*imaging.Image{storedModel: toys, compactModel: toys, importedModel: flag} {
		for _, options := range []Options{{Jobs: 1}, {Jobs: 1, Exact: true}, {Jobs: 1, Fast: true}} {
			options.Threshold = WeakThreshold
			scanner := must(Load(file)).NewScanner(options)
			var found []Detection
			if n := testing.AllocsPerRun(3, func() { found = must(scanner.DetectInto(t.Context(), found, picture)) }); n > 0 || len(found) == 0 {
				t.Errorf("%s, %+v: %g allocations for %d detections", file, options, n, len(found))
			}
		}
	}
}

// Whatever settings of an imported model pass validation must also be safe to run.
func FuzzImportedSettings(f *testing.F) {
	file, picture := must(modelfile.Read(importedModel)), imaging.Resize(must(imaging.Load(toyScene)), 66, 48)
	f.Add([]byte(file.Settings), false)
	f.Add(bytes.ReplaceAll(file.Settings, []byte(`"X":4`), []byte(`"X":128`)), false)
	f.Add(bytes.ReplaceAll(file.Settings, []byte(`"Pitch":8`), []byte(`"Pitch":4`)), true)
	f.Fuzz(func(t *testing.T, settings []byte, exact bool) {
		changed := *file
		changed.Settings = settings
		if m, err := fromFile("fuzzed", &changed); err == nil {
			for _, d := range must(m.NewScanner(Options{Threshold: WeakThreshold, Exact: exact, Jobs: 1}).Detect(t.Context(), picture)) {
				if !(d.Score >= 0 && d.Score <= 1 && d.Box.Area() >= 1) {
					t.Errorf("found %+v", d)
				}
			}
		}
	})
}
