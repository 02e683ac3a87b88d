package formats

import (
	"bytes"
	"regexp"
	"strings"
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

// numberCells splits a row of numbers, which a spreadsheet may have saved. Commas part them
// unless semicolons or tabs do. Empty cells at either end are dropped.
func numberCells(line string) []string {
	line = strings.Trim(strings.ReplaceAll(line, `"`, ""), ",; \t")
	for _, separator := range []string{";", "\t", ","} {
		if cells := strings.Split(line, separator); len(cells) > 1 {
			for i := range cells {
				cells[i] = strings.TrimSpace(cells[i])
			}
			return cells
		}
	}
	return strings.Fields(line)
}

var numberText = regexp.MustCompile(`^[-+]?[\d.,]+([eE][-+]?\d+)?$`)

// isNumberRow tells a row of numbers, even with a bad cell, from a title or a header.
func isNumberRow(cells []string) bool {
	numbers := 0
	for _, cell := range cells {
		if numberText.MatchString(cell) {
			numbers++
		}
	}
	return numbers >= 4
}

// firstNumberRow returns the numbers of a table's first row, with 0 for a bad cell.
func firstNumberRow(head []byte) []float64 {
	for _, line := range firstLines(head[:min(len(head), 1<<11)], 8) {
		if cells := numberCells(line); isNumberRow(cells) {
			v := make([]float64, len(cells))
			for i, cell := range cells {
				v[i], _ = coordinate(cell) // the reader reports it
			}
			return v
		}
	}
	return nil
}

// eachNumberRow calls read with every row of a table of numbers, after any title or header.
func eachNumberRow(file string, text []byte, read func(line int, v []float64) error) error {
	started := false
	err := eachLine(file, text, func(number int, line string) error {
		cells := numberCells(line)
		if started = started || isNumberRow(cells); !started || len(cells) == 0 {
			return nil
		}
		v, err := allCoordinates(cells)
		if err != nil {
			return err
		}
		return read(number, v)
	})
	if !started && len(bytes.Trim(text, ",; \t\n")) > 0 {
		return Flaw(file, 0, "it has no row of numbers")
	}
	return err
}
