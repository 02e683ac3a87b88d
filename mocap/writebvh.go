package mocap

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// WriteBVH writes the clip in the form that most programs read: six channels for the root and
// for joints that slide, three for the others, and an underscore for each space or brace in a name.
func (c *Clip) WriteBVH(w io.Writer) error {
	if !slices.EqualFunc(c.Skeleton, c.Skeleton.general(), func(a, b Joint) bool { return a.axes == b.axes && slices.Equal(a.channels, b.channels) }) {
		c = c.reposed(c.frames, c.FPS, c.pose)
	}
	out := bufio.NewWriter(w) // keeps its first error for Flush
	c.Skeleton.writeHierarchy(out)
	fmt.Fprintf(out, "MOTION\nFrames: %d\nFrame Time: %.8f\n", c.frames, 1/c.FPS)
	var line []byte
	for frame := range c.frames {
		line = line[:0]
		for _, v := range c.row(frame) {
			line = append(appendNumber(line, v), ' ')
		}
		line[len(line)-1] = '\n'
		_, _ = out.Write(line)
	}
	return out.Flush()
}

// appendNumber writes no exponent, which some readers refuse.
func appendNumber(dst []byte, v float32) []byte {
	if v > -1e-7 && v < 1e-7 {
		v = 0
	}
	return strconv.AppendFloat(dst, float64(v), 'f', -1, 32)
}

// plainName is a joint's name as it is written, and as it is compared.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if r <= ' ' || r == '{' || r == '}' || r == '#' {
			return '_'
		}
		return r
	}, name)
}

func (s Skeleton) writeHierarchy(out io.Writer) {
	var open []int
	line := func(text string) { fmt.Fprintf(out, "%s%s\n", strings.Repeat("\t", len(open)), text) }
	closeUpTo := func(parent int) {
		for len(open) > 0 && open[len(open)-1] != parent {
			open = open[:len(open)-1]
			line("}")
		}
	}
	line("HIERARCHY")
	for i, j := range s {
		switch closeUpTo(j.Parent); {
		case i == 0:
			line("ROOT " + plainName(j.Name))
		case j.End:
			line("End Site")
		default:
			line("JOINT " + plainName(j.Name))
		}
		line("{")
		open = append(open, i)
		line(fmt.Sprintf("OFFSET %s %s %s", appendNumber(nil, float32(j.Offset.X)), appendNumber(nil, float32(j.Offset.Y)), appendNumber(nil, float32(j.Offset.Z))))
		if !j.End {
			line(fmt.Sprintf("CHANNELS %d %s", len(j.channels), strings.Trim(fmt.Sprint(j.channels), "[]")))
		}
	}
	closeUpTo(-1)
}
