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
