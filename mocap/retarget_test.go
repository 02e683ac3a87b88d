package mocap_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/hierdet/hdet/internal/items/toywalk"
	"github.com/hierdet/hdet/internal/rerig"
	"github.com/hierdet/hdet/internal/toy"
	"github.com/hierdet/hdet/mocap"
)

func loadIn(dir, text string) (*mocap.Clip, error) {
	path := filepath.Join(dir, "clip.bvh")
	toy.Check(os.WriteFile(path, []byte(text), 0o666))
	return mocap.Load(path, mocap.Options{})
}

func load(t *testing.T, text string) *mocap.Clip { return toy.Must(loadIn(t.TempDir(), text)) }

// apart is the root mean square of the differences, over the shorter of two lists.
func apart(a, b []float32) (sum float64) {
	n := min(len(a), len(b))
	for i := range n {
		sum += float64((a[i] - b[i]) * (a[i] - b[i]))
	}
	return math.Sqrt(sum / float64(n))
}

func furthestApart(a, b *mocap.Clip) (worst float64) {
	for frame := range min(a.Frames(), b.Frames()) {
		theirs := b.Positions(frame)
		for j, p := range a.Positions(frame) {
			worst = max(worst, r3.Norm(r3.Sub(p, theirs[j])))
		}
	}
	return worst
}

func TestOtherSkeletonsAreCodedAsTheSameStyleAndDecodedAsThemselves(t *testing.T) {
	var walks []*mocap.Clip
	for style := range 4 {
		walks = append(walks, load(t, toywalk.Person(style, 2)))
	}
	var coder mocap.Coder
	toy.Check(coder.UnmarshalBinary(toy.Must(toy.Must(mocap.NewCoder(walks...)).MarshalBinary())))
	own, neighbour := toy.Must(coder.Encode(walks[2])), toy.Must(coder.Encode(walks[1]))
	for _, rig := range rerig.Rigs {
		other := load(t, toy.Must(rig.BVH(walks[2])))
		frames := toy.Must(coder.Encode(other))
		if ours, theirs := apart(frames, own), apart(frames, neighbour); !(ours < 0.6*theirs) {
			t.Errorf("%s is %v from its own style, and %v from the next", rig.Name, ours, theirs)
		}
		if worst := furthestApart(toy.Must(coder.Decode(frames, other)), toy.Must(other.Resample(mocap.WindowFPS))); !(worst < 8) {
			t.Errorf("%s: decoded joints are off by %v cm", rig.Name, worst)
		}
		if joints := coder.Unmatched(other); strings.Contains(joints, "ltoes") != (rig.Name == "sparse") {
			t.Errorf("%s: %s", rig.Name, joints)
		}
		if _, err := mocap.NewCoder(other, walks[0], walks[1]); err != nil {
			t.Errorf("%s: %v", rig.Name, err)
		}
	}
}

func TestADummyRootChangesNothing(t *testing.T) {
	text := toywalk.BVH(1, 2)
	dummy := strings.NewReplacer("ROOT hips", "ROOT dummy { OFFSET 0 0 0 CHANNELS 0 JOINT hips", "MOTION", "} MOTION").Replace(text)
	plain, carried := load(t, text), load(t, dummy)
	coder := toy.Must(mocap.NewCoder(plain))
	frames := toy.Must(coder.Encode(carried))
	if !slices.Equal(frames, toy.Must(coder.Encode(plain))) || !slices.Equal(carried.Strip(3, 64).Plane(0), plain.Strip(3, 64).Plane(0)) {
		t.Error("the numbers or the picture differ")
	}
	if worst := furthestApart(toy.Must(coder.Decode(frames, carried)), toy.Must(carried.Resample(mocap.WindowFPS))); !(worst < 0.02) {
		t.Errorf("decoded joints are off by %v", worst)
	}
}

func TestARotationThroughHalfATurnIsCodedSmoothly(t *testing.T) {
	text := "HIERARCHY ROOT r { OFFSET 0 0 0 CHANNELS 1 Yposition JOINT leg { OFFSET 0 1 0 CHANNELS 1 Xrotation End Site { OFFSET 0 9 0 } } } MOTION Frames: 60 Frame Time: 0.01666667\n"
	for frame := range 60 {
		text += fmt.Sprintln(9, 180+20*math.Sin(float64(frame)/5))
	}
	c := load(t, text)
	coder := toy.Must(mocap.NewCoder(c))
	frames := toy.Must(coder.Encode(c))
	for i := range frames[coder.Len():] {
		frames[i] = (frames[i] + frames[i+coder.Len()]) / 2
	}
	if worst := furthestApart(toy.Must(coder.Decode(frames, c)), c); !(worst < 0.5) {
		t.Errorf("between two frames the leg is off by %v", worst)
	}
}

func TestATableOverrulesNames(t *testing.T) {
	dir := t.TempDir()
	partOf := func(table, joint string) (string, error) {
		toy.Check(os.WriteFile(filepath.Join(dir, "joints.txt"), []byte(table), 0o666))
		c, err := loadIn(dir, toywalk.Person(0, 1))
		if err != nil {
			return "", err
		}
		parts, _ := c.Parts()
		return parts[slices.IndexFunc(c.Skeleton, func(j mocap.Joint) bool { return j.Name == joint })], nil
	}
	if part := toy.Must(partOf("", "upperneck")); part != "neck" {
		t.Errorf("without a line it is the %q", part)
	}
	if part := toy.Must(partOf("# ours\r\nelsewhere = left foot\r\n upperneck=Head\r\n", "upperneck")); part != "head" {
		t.Errorf("with one it is the %q", part)
	}
	if _, err := partOf("\nupperneck = skull", ""); err == nil || !strings.Contains(err.Error(), "joints.txt:2: write JOINT = PART") {
		t.Error(err)
	}
}

func TestSteadyHoldsTheLeanAndTheFeet(t *testing.T) {
	example, stooped := load(t, toywalk.Person(1, 2)), load(t, toywalk.Person(6, 2))
	sources := make([]int, example.Frames())
	for i := range sources {
		sources[i] = i
	}
	at := func(p []r3.Vec, name string) r3.Vec {
		return p[slices.IndexFunc(example.Skeleton, func(j mocap.Joint) bool { return j.Name == name })]
	}
	measure := func(c *mocap.Clip) (lean, sliding float64) {
		for frame := 1; frame < c.Frames(); frame++ {
			before, now, least := c.Positions(frame-1), c.Positions(frame), math.Inf(1)
			for _, name := range []string{"lfoot", "ltoes", "rfoot", "rtoes"} {
				least = min(least, math.Abs(at(now, name).Z-at(before, name).Z))
			}
			lean, sliding = max(lean, math.Acos(r3.Unit(r3.Sub(at(now, "lowerneck"), now[0])).Y)*180/math.Pi), sliding+least
		}
		return lean, sliding
	}
	wanted, sliding := measure(example)
	if lean, left := measure(toy.Must(stooped.Steady(example, sources))); lean > wanted+5 || left > sliding {
		t.Errorf("it leans by %v and slides by %v, and the example by %v and %v", lean, left, wanted, sliding)
	}
}
