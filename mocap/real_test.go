package mocap

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
)

func loadReal(t *testing.T, name string) *Clip {
	path := filepath.Join(os.Getenv("HDET_DATA"), "mocap", name)
	if _, err := os.Stat(path); err != nil {
		t.Skip("needs mocap/" + name + " under HDET_DATA")
	}
	return must(Load(path, Options{}))
}

func TestOneTrialInBothFormats(t *testing.T) {
	amc, bvh := loadReal(t, "pair/01_01.amc"), loadReal(t, "pair/01_01.bvh")
	// The BVH's converter gave the thorax and both wrists a length of 0, at seven joints.
	restored := 0
	for j, ours := range amc.Skeleton {
		if bvh.Skeleton[j].Offset == (r3.Vec{}) && ours.Offset != (r3.Vec{}) {
			bvh.Skeleton[j].Offset = ours.Offset
			restored++
		}
	}
	if share := gap(amc, bvh, 1) / bounds(amc.Positions(0)).Size().Y; restored != 7 || !(share < 1e-4) {
		t.Errorf("with %d offsets restored, joints differ by %v of the height", restored, share)
	}
}

func TestOtherWritersFilesSurviveRewriting(t *testing.T) {
	for name, frames := range map[string]int{"dialects/Boxing_Toes.bvh": 3070, "dialects/test_freebvh.bvh": 69, "dialects/test_mocapbank.bvh": 455, "pair/01_01.amc": 2751} {
		c := loadReal(t, name)
		if worst := gap(c, fromBVH(string(rewritten(c))), 0); c.Frames() != frames || !(worst < 1e-3) {
			t.Errorf("%s: %d frames, off by %v", name, c.Frames(), worst)
		}
	}
}

func TestAssimpOpensWhatWeWrite(t *testing.T) {
	if _, err := exec.LookPath("assimp"); err != nil {
		t.Skip("needs assimp, from Debian's assimp-utils")
	}
	for _, c := range []*Clip{fromBVH(armBVH), must(fromAMC(legASF, legAMC))} {
		out, err := exec.Command("assimp", "info", write(t.TempDir(), "a.bvh", string(rewritten(c))), "--raw").CombinedOutput()
		if err != nil || !regexp.MustCompile(fmt.Sprintf(`Animation Channels: +%d\s`, c.Skeleton.Count())).Match(out) {
			t.Errorf("%v: %s", err, out)
		}
	}
}
