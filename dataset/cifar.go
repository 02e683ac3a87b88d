package dataset

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

const cifarPixels = 3 * 32 * 32

var cifarName = regexp.MustCompile(`(?i)^(train|test|test_batch|data_batch_\d+)\.bin$`)

func isCIFAR(file string) bool { return cifarName.MatchString(filepath.Base(file)) }

// readCIFAR reads a file of CIFAR-10 or CIFAR-100, and the names beside it.
func readCIFAR(file string, add func(class, group string, a *array, row int)) error {
	if info, err := os.Stat(file); err == nil && info.Size() > maxArrayBytes {
		return flaw(file, 0, "%w", errArrayTooLarge)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	a, labels, err := parseCIFAR(file, data)
	if err != nil {
		return err
	}
	lists := []string{"batches.meta.txt"}
	if len(labels) == 2 {
		lists = []string{"coarse_label_names.txt", "fine_label_names.txt"}
	}
	names := make([][]string, len(labels))
	for i, list := range lists {
		c, err := readYOLOConfig(filepath.Join(filepath.Dir(file), list))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for row, n := range labels[i] {
			name := strconv.Itoa(int(n))
			if err == nil {
				if name = c.names[int(n)]; name == "" {
					return flaw(file, 0, "item %d has the class %d, and %s lists %d", row, n, c.file, len(c.names))
				}
			}
			names[i] = append(names[i], name)
		}
	}
	for row, class := range names[len(names)-1] {
		group := ""
		if len(names) == 2 {
			group = names[0][row]
		}
		add(class, group, a, row)
	}
	return nil
}

// parseCIFAR splits records of one label, or of a coarse and a fine one, and then three
// planes of 32 x 32. It reuses data.
func parseCIFAR(file string, data []byte) (a *array, labels [][]byte, err error) {
	switch {
	case len(data) > 0 && len(data)%(cifarPixels+2) == 0:
		labels = make([][]byte, 2)
	case len(data) > 0 && len(data)%(cifarPixels+1) == 0:
		labels = make([][]byte, 1)
	default:
		return nil, nil, flaw(file, 0, "%d bytes are no whole number of CIFAR's records; copy or download the file again", len(data))
	}
	step := cifarPixels + len(labels)
	a = &array{file: file, rows: len(data) / step, shape: []int{3, 32, 32}, kind: 'u', size: 1, bright: true}
	for row := range a.rows {
		for i := range labels {
			labels[i] = append(labels[i], data[row*step+i])
		}
		copy(data[row*cifarPixels:], data[row*step+len(labels):(row+1)*step])
	}
	a.data = data[:a.rows*cifarPixels]
	return a, labels, nil
}
