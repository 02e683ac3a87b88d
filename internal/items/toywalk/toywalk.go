// Package toywalk makes small clips of a walking figure, for tests.
package toywalk

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
)

const hierarchy = `HIERARCHY
ROOT hips { OFFSET 0 0 0 CHANNELS 6 Xposition Yposition Zposition Yrotation Xrotation Zrotation
  JOINT left { OFFSET 1 0 0 CHANNELS 3 Zrotation Xrotation Yrotation End Site { OFFSET 0 -9 0 } }
  JOINT right { OFFSET -1 0 0 CHANNELS 3 Zrotation Xrotation Yrotation End Site { OFFSET 0 -9 0 } }
  JOINT back { OFFSET 0 1 0 CHANNELS 3 Zrotation Xrotation Yrotation End Site { OFFSET 0 7 0 } }
}
`

// BVH returns a walk round a wide circle at 30 frames a second. The back leans forward by
// 8 degrees for each number of the style, and the legs spread by a little more for some.
func BVH(style int, seconds float64) string {
	var text strings.Builder
	frames := int(30 * seconds)
	fmt.Fprintf(&text, "%sMOTION\nFrames: %d\nFrame Time: 0.033333\n", hierarchy, frames)
	for frame := range frames {
		t := float64(frame) / 30
		swing, spread := (20+2*math.Sin(1.7*t))*math.Sin(2*math.Pi*t), float64(style%3)*6+math.Sin(3*t)
		fmt.Fprintf(&text, "%.4f %.4f %.4f %.4f 0 0 %.4f %.4f 0 %.4f %.4f 0 0 %.4f 0\n",
			50-50*math.Cos(t/5), 9*math.Cos(swing*math.Pi/180), 50*math.Sin(t/5), t/5*180/math.Pi, spread, swing, -spread, -swing, 8*float64(style)+math.Sin(5*t))
	}
	return text.String()
}

// Write stores dir/styleN/walk.bvh for each style from first up to end, and returns dir. It panics on failure.
func Write(dir string, first, end int, seconds float64) string {
	for style := first; style < end; style++ {
		folder := filepath.Join(dir, fmt.Sprint("style", style))
		if err := os.MkdirAll(folder, 0o777); err != nil {
			panic(err)
		}
		if err := os.WriteFile(filepath.Join(folder, "walk.bvh"), []byte(BVH(style, seconds)), 0o666); err != nil {
			panic(err)
		}
	}
	return dir
}

// Person returns a human walk at 30 frames a second, in centimetres, with the CMU database's joint
// names. With each number of the style the back leans by 6 degrees more, and the elbows bend by 15.
func Person(style int, seconds float64) string {
	chain := func(tip string, joints ...string) (text string) {
		for _, joint := range joints {
			name, offset, _ := strings.Cut(joint, " ")
			text += fmt.Sprintf("JOINT %s { OFFSET %s CHANNELS 3 Zrotation Yrotation Xrotation\n", name, offset)
		}
		return text + tip + strings.Repeat("}\n", len(joints))
	}
	end := func(offset string) string { return "End Site { OFFSET " + offset + " }\n" }
	legs, top := "", chain(end("0 16 0"), "lowerneck 0 12 0", "upperneck 0 5 0", "head 0 5 0")
	for _, side := range []*strings.Replacer{strings.NewReplacer("*", "l", "+", ""), strings.NewReplacer("*", "r", "+", "-")} {
		legs += side.Replace(chain(end("0 0 6"), "*femur +9 -5 0", "*tibia 0 -42 0", "*foot 0 -42 0", "*toes 0 -5 13"))
		top += side.Replace(chain(end("+12 0 0"), "*clavicle 0 12 0", "*humerus +18 2 0", "*radius +28 0 0", "*hand +25 0 0"))
	}
	var text strings.Builder
	frames := int(30 * seconds)
	fmt.Fprintf(&text, "HIERARCHY\nROOT root { OFFSET 0 0 0 CHANNELS 6 Xposition Yposition Zposition Zrotation Yrotation Xrotation\n%s%s}\nMOTION\nFrames: %d\nFrame Time: 0.03333333\n",
		legs, chain(top, "lowerback 0 4 0", "upperback 0 12 0", "thorax 0 12 0"), frames)
	for frame := range frames {
		t := float64(frame) / 30
		sin, cos := math.Sincos(2 * math.Pi * t)
		lean, bend := 2*float64(style)+math.Sin(5*t), 10+15*float64(style)+3*math.Sin(3*t)
		fmt.Fprintf(&text, "0 %.4f %.4f 0 %.4f 0", 10+84*math.Cos(20*sin*math.Pi/180), 140*t, 4*sin)
		for _, side := range []float64{1, -1} {
			fmt.Fprintf(&text, " 0 0 %.4f 0 0 %.4f 0 0 %.4f 0 0 0", 20*side*sin, 5+35*max(-side*cos, 0), -15*side*sin)
		}
		fmt.Fprintf(&text, " 0 0 %.4f 0 0 %.4[1]f 0 0 %.4[1]f 0 0 0 0 0 0 0 0 %.4f", lean, -lean)
		for _, side := range []float64{1, -1} {
			fmt.Fprintf(&text, " 0 0 0 %.4f %.4f 0 0 %.4f 0 0 0 0", -80*side, 15*sin, -side*bend)
		}
		text.WriteString("\n")
	}
	return text.String()
}
