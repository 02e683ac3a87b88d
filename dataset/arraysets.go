package dataset

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hierdet/hdet/dataset/internal/arrays"
	"github.com/hierdet/hdet/dataset/internal/formats"
)

var (
	idxName     = regexp.MustCompile(`(?i)idx\d-\w+(\.gz)?$|\.idx\d?(\.gz)?$`)
	nameWords   = regexp.MustCompile(`\pL+`)
	idxSuffixes = regexp.MustCompile(`idx\d|\.gz$`)
)

// arrayRole tells items from labels by the words of an array's name. Files that belong
// together have the same key.
func arrayRole(file string) (key string, items, labels bool) {
	name := idxSuffixes.ReplaceAllString(strings.ToLower(filepath.Base(file)), "")
	key = nameWords.ReplaceAllStringFunc(name, func(word string) string {
		switch word {
		case "x", "images", "image", "imgs", "data", "features", "vectors", "embeddings":
			items = true
		case "y", "labels", "label", "targets", "target":
			labels = true
		default:
			return word
		}
		return ""
	})
	return filepath.Join(filepath.Dir(file), strings.NewReplacer("_", "", "-", "", ".", "").Replace(key)), items && !labels, labels
}

func isArrayFile(file string) bool {
	return formats.HasExt(file, ".npy") || idxName.MatchString(file)
}

// arrayShelves lists the files that hold many items with their labels.
func arrayShelves(root string, files []string) (shelves []shelf, err error) {
	near := files
	if len(files) == 1 { // a file that was named has its labels beside it
		entries, _ := os.ReadDir(filepath.Dir(files[0])) // without them, it is reported below
		near = nil
		for _, entry := range entries {
			near = append(near, filepath.Join(filepath.Dir(files[0]), entry.Name()))
		}
	}
	labelsOf := map[string]string{}
	for _, file := range near {
		if isArrayFile(file) {
			if key, _, labels := arrayRole(file); labels {
				labelsOf[key] = cmp.Or(labelsOf[key], file)
			}
		}
	}
	taken := map[string]bool{}
	for _, file := range files {
		sh := shelf{file: file}
		switch {
		case isCIFAR(file):
			sh.format, sh.read = "cifar", func(add func(string, string, *arrays.Array, int)) error { return readCIFAR(file, add) }
		case isArrayFile(file):
			key, items, labels := arrayRole(file)
			if sh.format = "idx"; formats.HasExt(file, ".npy") {
				sh.format = "npy"
			}
			if !labels && labelsOf[key] == "" && sh.format == "idx" {
				return nil, formats.Flaw(file, 0, "found no file of labels beside it, such as train-labels-idx1-ubyte for train-images-idx3-ubyte")
			}
			// x.npy and y.npy among a.npy, b.npy and so on are letters, and not a pair.
			if !items || labelsOf[key] == "" || taken[key] || slices.Contains(near, filepath.Join(filepath.Dir(file), "w.npy")) {
				continue
			}
			taken[key] = true // a file may lie beside its gzipped self
			sh.read = func(add func(string, string, *arrays.Array, int)) error { return readPair(file, labelsOf[key], add) }
		default:
			continue
		}
		sh.name = strings.TrimSuffix(pathFrom(root, file), ".gz")
		name := strings.NewReplacer("t10k", "test", "data_batch", "train").Replace(filepath.Base(file))
		sh.split = cmp.Or(splitIn(name), splitBelow(root, file))
		shelves = append(shelves, sh)
	}
	return shelves, nil
}

func readPair(itemFile, labelFile string, add func(class, group string, a *arrays.Array, row int)) error {
	items, err := arrays.Read(itemFile)
	if err != nil {
		return err
	}
	labels, err := arrays.Read(labelFile)
	if err != nil {
		return err
	}
	if items.Rows != labels.Rows {
		return formats.Flaw(labelFile, 0, "it has %d labels, and %s has %d items", labels.Rows, itemFile, items.Rows)
	}
	for row := range items.Rows {
		class, err := labels.Label(row)
		if err != nil {
			return err
		}
		add(class, "", items, row)
	}
	return nil
}
