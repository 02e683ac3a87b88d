package formats

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/hierdet/hdet/internal/textfile"
)

// firstLines returns up to n lines that are not blank.
func firstLines(head []byte, n int) (lines []string) {
	for line := range bytes.Lines(head) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			if lines = append(lines, string(line)); len(lines) == n {
				break
			}
		}
	}
	return lines
}

// eachLine calls read with every line that is not blank, and gives its error a place.
func eachLine(file string, text []byte, read func(number int, line string) error) error {
	for i, line := range strings.Split(string(text), "\n") {
		if line = strings.TrimSpace(line); line != "" {
			if err := read(i+1, line); err != nil {
				return Flaw(file, i+1, "%w", err)
			}
		}
	}
	return nil
}

func allCoordinates(fields []string) ([]float64, error) {
	values := make([]float64, len(fields))
	for i, field := range fields {
		var err error
		if values[i], err = coordinate(field); err != nil {
			return nil, err
		}
	}
	return values, nil
}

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
