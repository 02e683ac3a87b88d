package formats

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hierdet/hdet/internal/textfile"
)

// ParseRenames reads a table of names and their new names.
func ParseRenames(file string, text []byte) (map[string]string, error) {
	separator, most := ',', 0
	for _, candidate := range textfile.Separators {
		lines := 0
		for line := range bytes.Lines(text) {
			if bytes.ContainsRune(line, candidate) {
				lines++
			}
		}
		if lines > most {
			separator, most = candidate, lines
		}
	}
	renames, header, width := map[string]string{}, [2]int{}, 0
	err := textfile.Rows(file, text, separator, func(line int, cells []string) error {
		if strings.HasPrefix(cells[0], "#") || len(renames) == 0 && (len(cells) == 1 || cells[0] == "sep=") {
			return nil
		}
		column := func(names ...string) int {
			return slices.IndexFunc(cells, func(cell string) bool { return slices.Contains(names, strings.ToLower(cell)) })
		}
		if from, to := column("from", "old", "labelname"), column("to", "new", "displayname"); len(renames) == 0 && min(from, to) >= 0 {
			header, width = [2]int{from, to}, len(cells)
			return nil
		}
		if header[0] != header[1] && len(cells) > max(header[0], header[1]) && len(cells) <= width {
			cells = []string{cells[header[0]], cells[header[1]]}
		}
		if len(cells) < 2 || cells[0] == "" || strings.Join(cells[2:], "") != "" {
			return Flaw(file, line, "expected a class's name and its new name; put quotes around a name that holds %q", separator)
		}
		from, to := textfile.Name(cells[0]), textfile.Name(cells[1])
		if other, given := renames[from]; given && other != to {
			return Flaw(file, line, "%q is renamed both to %q and to %q", from, other, to)
		}
		renames[from] = to
		return nil
	})
	if err == nil && len(renames) == 0 {
		err = Flaw(file, 0, "found no row of a class's name and its new name")
	}
	return renames, err
}

// ReadRenames is [ParseRenames] for a file.
func ReadRenames(path string) (map[string]string, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return ParseRenames(path, text)
}
