package formats

import (
	"fmt"
	"strings"

	"github.com/hierdet/hdet/internal/textfile"
)

// kittiLine returns a class, and 14 numbers or, with a score, 15: truncation, occlusion, an angle,
// two corners, and the object's place in space.
func kittiLine(line string) (class string, v []float64, err error) {
	fields := strings.Fields(line)
	words := 1 // CVAT writes a name with its spaces
	for ; words < len(fields)-14; words++ {
		if _, err := coordinate(fields[words]); err == nil {
			break
		}
	}
	if n := len(fields) - words; n != 14 && n != 15 {
		return "", nil, fmt.Errorf("the line has %d values after its class, and KITTI has 14", max(n, 0))
	}
	v, err = allCoordinates(fields[words:])
	return textfile.Name(strings.Join(fields[:words], " ")), v, err
}

func looksLikeKITTI(line string) bool {
	class, _, err := kittiLine(line)
	_, notNumber := coordinate(class)
	return err == nil && notNumber != nil && !strings.HasSuffix(class, ":") // as the rows of a calibration do
}

// ReadKITTI reads one picture's file of KITTI's object benchmark.
func ReadKITTI(file string, text []byte) (*Sheet, error) {
	s, r := &Sheet{Format: "kitti"}, Record{File: file}
	err := eachLine(file, text, func(number int, line string) error {
		class, v, err := kittiLine(line)
		if err != nil {
			return err
		}
		l := Label{Class: class, Line: number, Object: Object{Box: hull(v[3:7]), Truncated: v[0] > 0 || v[1] == 1 || v[1] == 2}}
		if strings.EqualFold(class, "DontCare") {
			l.Object = region(l.Box)
		}
		s.Scored += len(v) - 14
		s.add(&r, l)
		return nil
	})
	s.Records = []Record{r}
	return s, err
}
