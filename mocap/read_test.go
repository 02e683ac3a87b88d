package mocap

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"pgregory.net/rapid"

	"github.com/hierdet/hdet/internal/proptest"
)

const armBVH = `HIERARCHY
ROOT upper arm
{
	OFFSET 0 0 0
	CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
	JOINT slider
	{
		OFFSET 2 0 0
		CHANNELS 6 Xposition Yposition Zposition Xrotation Yrotation Zrotation
		JOINT hand
		{
			OFFSET 0 1 0
			CHANNELS 1 Xrotation
			End Site
			{
				OFFSET 0 1 0
			}
		}
	}
}
MOTION
Frames: 2
Frame Time: 0.0333
0 0 0 0 0 0 2 0 0 0 0 0 0
1 2 3 90 0 0 4 0 0 0 0 0 90
`

const legASF = `# a leg
:version 1.10
:units
  length 0.5
  angle deg
:root
  order TX TY TZ RX RY RZ
  axis XYZ
  position 0 10 0
  orientation 0 0 0
:bonedata
  begin
    name thigh
    direction 0 -1 0
    length 4
    axis 0 0 90 XYZ
    dof rx ry
    limits (-180 180)
           (-180 180)
  end
  begin
    name foot
    direction 0 0 1
    length 1
    axis 0 0 0 XYZ
  end
:hierarchy
  begin
    root thigh
    thigh foot
  end
`

const legAMC = ":FULLY-SPECIFIED\n:DEGREES\n1\nroot 0 0 0 0 0 0\nthigh 0 0\n2\nthigh 90 90\nroot 1 0 0 0 0 0\n"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fromBVH(text string) *Clip { return must(parseBVH("a.bvh", []byte(text), Options{})) }

func fromAMC(asf, amc string) (*Clip, error) {
	skeleton, err := parseASF("a.asf", []byte(asf))
	if err != nil {
		return nil, err
	}
	return parseAMC("a.amc", []byte(amc), skeleton)
}

func rewritten(c *Clip) []byte {
	var text bytes.Buffer
	must(0, c.WriteBVH(&text))
	return text.Bytes()
}

func write(dir, name, text string) string {
	path := filepath.Join(dir, name)
	must(0, os.MkdirAll(filepath.Dir(path), 0o777))
	return must(path, os.WriteFile(path, []byte(text), 0o666))
}

// gap is the furthest that a joint of a is from the same one of b, some frames later.
func gap(a, b *Clip, later int) (worst float64) {
	for frame := range a.Frames() {
		theirs := b.Positions(frame + later)
		for j, p := range a.Positions(frame) {
			worst = max(worst, r3.Norm(r3.Sub(p, theirs[j])))
		}
	}
	return worst
}

func expectTip(t *testing.T, c *Clip, frame int, want r3.Vec) {
	t.Helper()
	if got := c.Positions(frame)[len(c.Skeleton)-1]; !(r3.Norm(r3.Sub(got, want)) < 1e-5) {
		t.Errorf("frame %d: the tip is at %v, not %v", frame, got, want)
	}
}

func TestMixedChannelsAndDialects(t *testing.T) {
	for name, text := range map[string]string{
		"plain":   armBVH,
		"windows": "\ufeff" + strings.ReplaceAll(armBVH, "\n", " \r\n\r\n"),
		"braces":  strings.NewReplacer("\n{", "{", "Frames: ", "FRAMES :", "End Site", "end site").Replace(armBVH),
		"commas":  strings.ReplaceAll(armBVH, "0.0333", "0,0333"),
	} {
		c := must(Load(write(t.TempDir(), name+".txt", text), Options{}))
		if c.FPS != 30 || c.Frames() != 2 || c.Skeleton.Count() != 3 || c.Skeleton[0].Name != "upper arm" || c.Source.Warnings != nil {
			t.Errorf("%s: %+v", name, c)
		}
		expectTip(t, c, 0, r3.Vec{X: 2, Y: 2})
		expectTip(t, c, 1, r3.Vec{Y: 6, Z: 4})
		expectTip(t, fromBVH(string(rewritten(c))), 1, r3.Vec{Y: 6, Z: 4})
	}
	if fps := fromBVH(strings.Replace(armBVH, "0.0333", "0.0333667", 1)).FPS; math.Abs(fps-29.97) > 0.001 {
		t.Errorf("NTSC's rate became %v", fps)
	}
}

// turnByHand is the textbook's rotation about an axis named X, Y or Z.
func turnByHand(v r3.Vec, axis byte, degrees float64) r3.Vec {
	s, c := math.Sincos(degrees * math.Pi / 180)
	return map[byte]r3.Vec{
		'X': {X: v.X, Y: c*v.Y - s*v.Z, Z: s*v.Y + c*v.Z},
		'Y': {X: c*v.X + s*v.Z, Y: v.Y, Z: c*v.Z - s*v.X},
		'Z': {X: c*v.X - s*v.Y, Y: s*v.X + c*v.Y, Z: v.Z},
	}[axis]
}

func TestAllSixRotationOrders(t *testing.T) {
	for _, o := range []string{"XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"} {
		for _, a := range [][3]float64{{20, -50, 110}, {170, 130, -179}, {35, 90, 10}, {35, -90, 10}} {
			tip := r3.Vec{X: 2, Y: 3, Z: 6}
			want := turnByHand(turnByHand(turnByHand(tip, o[2], a[2]), o[1], a[1]), o[0], a[0])
			bvh := fromBVH(fmt.Sprintf("HIERARCHY ROOT r { OFFSET 0 0 0 CHANNELS 3 %crotation %crotation %crotation End Site { OFFSET 2 3 6 } } MOTION Frames: 1 Frame Time: 1\n%v %v %v",
				o[0], o[1], o[2], a[0], a[1], a[2]))
			amc := must(fromAMC(fmt.Sprintf(":root\norder R%c R%c R%c\n:bonedata\nbegin\nname b\ndirection 2 3 6\nlength 7\nend\n:hierarchy\nroot b", o[2], o[1], o[0]),
				fmt.Sprintf("1\nroot %v %v %v", a[2], a[1], a[0])))
			for _, c := range []*Clip{bvh, amc, fromBVH(string(rewritten(bvh))), fromBVH(string(rewritten(amc)))} {
				expectTip(t, c, 0, want)
			}
		}
	}
}

func TestBonesTurnInTheirOwnAxes(t *testing.T) {
	radians := strings.NewReplacer(":DEGREES", ":RADIANS\n:SAMPLES-PER-SECOND 60", "90", "1.5707963268e0").Replace(legAMC)
	for text, fps := range map[string]float64{legAMC: 120, radians: 60} {
		c := must(fromAMC(legASF, text))
		expectTip(t, c, 0, r3.Vec{Y: 6, Z: 1})
		// The thigh's x is the world's Y, and its y the world's -X.
		expectTip(t, c, 1, r3.Vec{X: 2, Y: 10, Z: 4})
		if c.FPS != fps || c.Unit != 0.0508 {
			t.Errorf("%v frames a second, %v m", c.FPS, c.Unit)
		}
	}
}

func TestWrongCountsWarn(t *testing.T) {
	bvh, amc := fromBVH(strings.Replace(armBVH, "Frames: 2", "Frames: 999999999999", 1)), must(fromAMC(legASF, strings.Replace(legAMC, "\n2\n", "\n5\n", 1)))
	for want, c := range map[string]*Clip{"a.bvh:22: the file declares 999999999999 frames but has 2 rows": bvh, "a.amc:6: frame 5 follows frame 1": amc} {
		if c.Frames() != 2 || !strings.Contains(fmt.Sprint(c.Source.Warnings), want) {
			t.Errorf("%d frames, %q; want %q", c.Frames(), c.Source.Warnings, want)
		}
	}
}

func TestBrokenFilesGetTheirLineAndCause(t *testing.T) {
	for _, c := range [][3]string{
		{"0 0 0 90\n", "0 0\n", "a.bvh:25: the row has 11 numbers, but the joints have 13 channels"},
		{"1 2 3", "1 NaN 3", `a.bvh:25: "NaN" is not a finite number`},
		{"1 2 3", "1 1e99 3", "a.bvh:25: the number 1e+99 is too large"},
		{"1 Xrotation", "1 Wrotation", `a.bvh:13: found "wrotation" where a channel`},
		{"OFFSET 2 0 0", "OFFSET 2 0", "a.bvh:8: the line ends where a number"},
		{"}\nMOTION", "MOTION", `a.bvh:20: found "motion" where JOINT, End Site or the } of upper arm`},
		{"MOTION", "ROOT b", "a.bvh:21: a second ROOT"},
		{"0.0333", "0", "a.bvh:23: the Frame Time must be"},
		{"JOINT hand", strings.Repeat("JOINT j { OFFSET 0 0 0 ", 300), "a.bvh:10: the joints are nested deeper than the limit of 200"},
		{"JOINT hand", strings.Repeat("JOINT j { OFFSET 0 0 0 } ", 5000), "a.bvh:10: the skeleton is over the limit of 4,096 joints"},
		{"thigh foot", "thigh toe", `a.asf:30: the :bonedata has no bone "toe"`},
		{"thigh foot", "thigh root", "a.asf:30: the bone root already has its place"},
		{"thigh foot", "foot foot", "a.asf:21: the :hierarchy does not join the bone foot"},
		{"dof rx ry", "dof rx l", `a.asf:17: the degree of freedom "l"`},
		{"90 XYZ", "90 XXZ", `a.asf:16: found "xxz" where an order`},
		{"thigh 0 0", "thigh 0", "a.amc:5: thigh has 1 number, but the skeleton a.asf gives it 2"},
		{"thigh 0 0", "tail 0 0", `a.amc:5: the skeleton a.asf has no bone "tail"`},
		{"thigh 90 90\n", "", "a.amc:6: frame 2 lacks thigh"},
		{"\n2\n", "\n", "a.amc:6: frame 1 lists thigh twice"},
	} {
		spoil := strings.NewReplacer(c[0], c[1]).Replace
		_, err := parseBVH("a.bvh", []byte(spoil(armBVH)), Options{})
		if !strings.HasPrefix(c[2], "a.bvh") {
			_, err = fromAMC(spoil(legASF), spoil(legAMC))
		}
		if err == nil || !strings.HasPrefix(err.Error(), c[2]) {
			t.Errorf("got %v, want %s", err, c[2])
		}
	}
}

func TestFindingTheSkeleton(t *testing.T) {
	for _, c := range [][2]string{
		{"set/cat/other.ASF", "set/cat/other.ASF"},
		{"set/07.asf set/08.asf set/._07_01.asf", "set/07.asf"},
		{"set/cat/07.asf set/cat/07_01.asf", "set/cat/07_01.asf"},
		{"body.asf", "body.asf"},
		{"set/a.asf set/b.asf", "could be any of"},
		{"set/notes.txt", "found no ASF skeleton"},
	} {
		dir := t.TempDir()
		for name := range strings.FieldsSeq(c[0]) {
			write(dir, name, legASF)
		}
		clip, err := Load(write(dir, "set/cat/07_01.amc", legAMC), Options{})
		if err != nil && !strings.Contains(err.Error(), c[1]) || err == nil && clip.Source.Skeleton != filepath.Join(dir, c[1]) {
			t.Errorf("among %s: %+v, %v", c[0], clip, err)
		}
	}
}

func TestNumbersAreReadAsStrconvReadsThem(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[-+]?([0-9]{1,9}\.?|[0-9]{0,9}\.[0-9]{1,14})(e-0?[0-9])?`).Draw(t, "text")
		s := scanner{rest: []byte(text)}
		if got := s.number(); got != must(strconv.ParseFloat(text, 64)) || s.err != nil || s.more() {
			t.Fatalf("got %v, %v", got, s.err)
		}
	})
}

// exercise expects an error to name its file, and a clip to survive being written.
func exercise(t *testing.T, c *Clip, err error) {
	if err != nil {
		if !strings.HasPrefix(err.Error(), "a.") {
			t.Fatal(err)
		}
		return
	}
	again, err := parseBVH("b.bvh", rewritten(c), Options{})
	if err != nil && strings.Contains(err.Error(), "too large") {
		return // rounding may carry a number over the limit
	}
	if err != nil || again.Frames() != c.Frames() || len(again.Skeleton) != len(c.Skeleton) || math.IsNaN(gap(c, again, 0)) {
		t.Fatalf("%v in\n%s", err, rewritten(c))
	}
	c.Strip(1, 16)
}

func FuzzBVH(f *testing.F) {
	f.Add(armBVH)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parseBVH("a.bvh", []byte(text), Options{})
		exercise(t, c, err)
	})
}

func FuzzAcclaim(f *testing.F) {
	f.Add(legASF, legAMC)
	f.Fuzz(func(t *testing.T, asf, amc string) {
		c, err := fromAMC(asf, amc)
		exercise(t, c, err)
	})
}
