package dataset

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/hierdet/hdet/dataset/internal/arrays"
	"github.com/hierdet/hdet/dataset/internal/formats"
)

const cifarPixels = 3 * 32 * 32

var cifarName = regexp.MustCompile(`(?i)^(train|test|test_batch|data_batch_\d+)\.bin$`)

func isCIFAR(file string) bool { return cifarName.MatchString(filepath.Base(file)) }

// readCIFAR reads a file of CIFAR-10 or CIFAR-100, and the names beside it.
func readCIFAR(file string, add func(class, group string, a *arrays.Array, row int)) error {
	if info, err := os.Stat(file); err == nil && info.Size() > arrays.MaxBytes {
		return formats.Flaw(file, 0, "%w", arrays.ErrTooLarge)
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
		c, err := formats.ReadYOLOConfig(filepath.Join(filepath.Dir(file), list))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for row, n := range labels[i] {
			name := strconv.Itoa(int(n))
			if err == nil {
				if name = c.Names[int(n)]; name == "" {
					return formats.Flaw(file, 0, "item %d has the class %d, and %s lists %d", row, n, c.File, len(c.Names))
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
func parseCIFAR(file string, data []byte) (a *arrays.Array, labels [][]byte, err error) {
	switch {
	case len(data) > 0 && len(data)%(cifarPixels+2) == 0:
		labels = make([][]byte, 2)
	case len(data) > 0 && len(data)%(cifarPixels+1) == 0:
		labels = make([][]byte, 1)
	default:
		return nil, nil, formats.Flaw(file, 0, "%d bytes are no whole number of CIFAR's records; copy or download the file again", len(data))
	}
	step := cifarPixels + len(labels)
	a = &arrays.Array{File: file, Rows: len(data) / step, Shape: []int{3, 32, 32}, Kind: 'u', Size: 1, Bright: true}
	for row := range a.Rows {
		for i := range labels {
			labels[i] = append(labels[i], data[row*step+i])
		}
		copy(data[row*cifarPixels:], data[row*step+len(labels):(row+1)*step])
	}
	a.Data = data[:a.Rows*cifarPixels]
	return a, labels, nil
}
