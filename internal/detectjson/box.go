package detectjson

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/imaging"
)

// ParseBox reads x,y,width,height.
func ParseBox(text string) (imaging.Box, error) {
	const farthest = 1e9
	malformed, fields := errors.New("a box is four numbers, x,y,width,height, of which the last two are positive"), strings.Split(text, ",")
	var n [4]float64
	if len(fields) != len(n) {
		return imaging.Box{}, malformed
	}
	for i, field := range fields {
		var err error
		if n[i], err = strconv.ParseFloat(strings.TrimSpace(field), 64); err != nil || !(math.Abs(n[i]) <= farthest) || i >= 2 && n[i] <= 0 {
			return imaging.Box{}, malformed
		}
	}
	return imaging.Box{X: n[0], Y: n[1], W: n[2], H: n[3]}, nil
}
