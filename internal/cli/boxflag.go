package cli

import (
	"fmt"
	"strings"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/detectjson"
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
	box, err := detectjson.ParseBox(text)
	if err == nil {
		*l = append(*l, box)
	}
	return err
}
