package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/imaging"
)

// boxList is a flag that takes a box each time that it is given.
type boxList []imaging.Box

func (*boxList) Type() string { return "x,y,w,h" }

func (l *boxList) String() string {
	var boxes []string
	for _, b := range *l {
		boxes = append(boxes, fmt.Sprintf("%g,%g,%g,%g", b.X, b.Y, b.W, b.H))
	}
	return strings.Join(boxes, " ")
}

func (l *boxList) Set(text string) error {
	const farthest = 1e9
	malformed, fields := errors.New("a box is four numbers, x,y,width,height, of which the last two are positive"), strings.Split(text, ",")
	var n [4]float64
	if len(fields) != len(n) {
		return malformed
	}
	for i, field := range fields {
		var err error
		if n[i], err = strconv.ParseFloat(strings.TrimSpace(field), 64); err != nil || !(math.Abs(n[i]) <= farthest) || i >= 2 && n[i] <= 0 {
			return malformed
		}
	}
	*l = append(*l, imaging.Box{X: n[0], Y: n[1], W: n[2], H: n[3]})
	return nil
}
