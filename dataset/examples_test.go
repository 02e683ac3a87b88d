package dataset

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio"
	"gonum.org/v1/gonum/mat"

	"github.com/hierdet/hdet/dataset/internal/arrays"
)

func mustOpenExamples(t *testing.T, path string, opts Options) *Examples {
	t.Helper()
	s, err := OpenExamples(t.Context(), path, opts)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// listing gives each item as name=class, with the class's group in brackets.
func listing(s *Examples) string {
	var items []string
	for _, it := range s.Items {
		items = append(items, strings.TrimSuffix(fmt.Sprintf("%s=%s(%s)", it.Name, s.Classes[it.Class], s.Groups[it.Class]), "()"))
	}
	return strings.Join(items, " ")
}

func npyFile(descr, fortran, shape, data string) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", descr, fortran, shape)
	return arrays.NPYMagic + "\x01\x00" + string([]byte{byte(len(header)), 0}) + header + data
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := w.Write([]byte(text)); err != nil || w.Close() != nil {
		panic("cannot write to memory")
	}
	return out.String()
}

const (
	idxImages = "\x00\x00\x08\x03\x00\x00\x00\x02\x00\x00\x00\x01\x00\x00\x00\x03" + "\x00\x33\xff" + "\x01\x02\x03"
	idxLabels = "\x00\x00\x08\x01\x00\x00\x00\x02" + "\x0a\x09"
)

func TestLayoutsOfExamples(t *testing.T) {
	pixels := strings.Repeat("\x07", cifarPixels)
	for _, c := range []struct {
		set         files
		split, want string
	}{
		{files{"cat/1.jpg": "", "train/1.PNG": "", "cat/.DS_Store": "", "notes.txt": ""}, "", "cat/1.jpg=cat train/1.PNG=train"},
		{files{"cat.jpg": "", "dog/1.jpg": "", "limp.bvh": ""}, "", "cat.jpg=cat dog/1.jpg=dog limp.bvh=limp"},
		{files{"set/train/train/1.jpg": "", "set/test/cat/1.jpg": ""}, "train", "set/train/train/1.jpg=train"},
		{files{"images_background/Greek/c1/1.png": "", "images_evaluation/Ge/c1/1.png": "", "all_runs/r/test/1.png": ""}, "all",
			"images_background/Greek/c1/1.png=Greek/c1(Greek) images_evaluation/Ge/c1/1.png=Ge/c1(Ge)"},
		{files{"t10k-images-idx3-ubyte.gz": gzipped(idxImages), "t10k-images-idx3-ubyte": idxImages, "t10k-labels.idx1-ubyte.gz": gzipped(idxLabels)}, "test",
			"t10k-images-idx3-ubyte#0=10 t10k-images-idx3-ubyte#1=9"},
		{files{"c/train.bin": "\x00\x01" + pixels, "c/fine_label_names.txt": "ant\r\nbee\r\n", "c/coarse_label_names.txt": "insects\n"}, "train", "c/train.bin=bee(insects)"},
		{files{"data_batch_1.bin": "\x03" + pixels + "\x04" + pixels, "test_batch.bin": "\x05" + pixels}, "train", "data_batch_1.bin#0=3 data_batch_1.bin#1=4"},
		{files{"X_test.npy": npyFile("|u1", "False", "2, 1", "ab"), "y_test.npy": npyFile("<U1", "False", "2,", "\xe9\x00\x00\x00b\x00\x00\x00")}, "test", "X_test.npy#0=é X_test.npy#1=b"},
		{files{"data.npy": npyFile("|u1", "False", "2, 1", "ab"), "labels.npy": npyFile("|b1", "False", "2, 2", "\x00\x01\x01\x00")}, "", "data.npy#0=1 data.npy#1=0"},
		{files{"cat.npy": npyFile("|u1", "False", "2, 1", "ab"), "dog/1.npy": npyFile("|u1", "False", "2,", "ab")}, "", "cat.npy#0=cat cat.npy#1=cat dog/1.npy=dog"},
	} {
		if got := listing(mustOpenExamples(t, c.set.write(t), Options{Split: c.split})); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestRowsOfArrays(t *testing.T) {
	var written bytes.Buffer
	if err := npyio.Write(&written, mat.NewDense(2, 2, []float64{0, 0, -1.5, 300})); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ file, vector, picture string }{
		{written.String(), "[-1.5 300]", "not a picture's"},
		{npyFile(">i2", "False", "1, 2", "\xff\xfe\x01\x00"), "[-2 256]", "not a picture's"},
		{npyFile("<f2", "False", "1, 1, 2", "\x00\x38\x00\x3c"), "[0.5 1]", "2x1 [128 255]"},
		{npyFile("|u1", "False", "1, 1, 2, 3", "\x00\x33\xff\x33\x00\x00"), "[0 0.2 0.2 0 1 0]", "2x1 [0 51 51 0 255 0]"},
		{npyFile("|i1", "True", "2, 2, 2", "\x00\x01\x02\x03\x04\x05\x06\x07"), "[1 5 3 7]", "2x2 [1 5 3 7]"},
		{npyFile("<f4", "False", "1, 1, 1", "\x00\x00\xc0\x7f"), "not finite", "not finite"},
		{idxImages, "[0.003921569 0.007843138 0.011764706]", "3x1 [1 2 3]"},
	} {
		a, err := arrays.Parse("a", strings.NewReader(c.file), int64(len(c.file)))
		if err != nil {
			t.Fatal(err)
		}
		e := Example{array: a, row: a.Rows - 1}
		v, err := e.Vector()
		if got := fmt.Sprint(v, err); !strings.Contains(got, c.vector) {
			t.Errorf("got the vector %s, want %s", got, c.vector)
		}
		m, err := e.Load()
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%dx%d %v", m.Width, m.Height, m.Pix)
		}
		if !strings.Contains(got, c.picture) {
			t.Errorf("got the picture %s, want %s", got, c.picture)
		}
	}
}

func TestBadExamplesAreNamed(t *testing.T) {
	for want, set := range map[string]files{
		"found no examples":                    {"a.txt": ""},
		"found no file of labels":              {"train-images-idx3-ubyte": idxImages},
		"images-idx3-ubyte: the file is cut":   {"images-idx3-ubyte": idxImages[:20], "labels-idx1-ubyte": idxLabels},
		"more than the 2 items":                {"images-idx3-ubyte": idxImages + "x", "labels-idx1-ubyte": idxLabels},
		"it has 2 labels":                      {"x.npy": npyFile("|u1", "False", "1, 1", "a"), "y.npy": idxLabels},
		"arrays of type O cannot":              {"cat.npy": npyFile("|O", "False", "1,", "")},
		"no whole number of CIFAR's records":   {"train.bin": "short"},
		"neither a whole number, a name nor o": {"x.npy": npyFile("|u1", "False", "1, 1", "a"), "y.npy": npyFile("<f2", "False", "1,", "\x00\x38")},
	} {
		if _, err := OpenExamples(t.Context(), set.write(t), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := OpenExamples(t.Context(), t.TempDir(), Options{}); !errors.Is(err, ErrNoExamples) {
		t.Errorf("got %v", err)
	}
}

func TestExamplesWithoutSplitsAreDividedByHash(t *testing.T) {
	root := files{"x.npy": npyFile("|u1", "False", "100, 1", strings.Repeat("a", 100)), "y.npy": npyFile("|u1", "False", "100,", strings.Repeat("\x0a\x09", 50))}.write(t)
	train := mustOpenExamples(t, filepath.Join(root, "x.npy"), Options{Split: "train"})
	test := mustOpenExamples(t, root, Options{Split: "test", Rename: map[string]string{"9": "nine"}})
	names := map[string]bool{}
	for _, it := range slices.Concat(train.Items, test.Items) {
		names[it.Name] = true
	}
	if len(names) != 100 || len(train.Items)+len(test.Items) != 100 || fmt.Sprint(train.Classes, test.Classes) != "[9 10] [10 nine]" {
		t.Errorf("%d + %d items of %v and %v", len(train.Items), len(test.Items), train.Classes, test.Classes)
	}
}

func TestRealExamplesHaveTheirPublishedSizes(t *testing.T) {
	for name, want := range map[string]string{
		"msrc": "20 classes", "omniglot": "659 classes, 13180 items, 105 wide", "mnist": "10 classes, 10000 items, 28 wide", "cifar100": "100 classes, 10000 items, 32 wide",
	} {
		t.Run(name, func(t *testing.T) {
			s := mustOpenExamples(t, realData(t, name), Options{Split: "test"})
			m, err := s.Items[0].Load()
			if err != nil {
				t.Fatal(err)
			}
			if got := fmt.Sprintf("%d classes, %d items, %d wide", len(s.ByClass()), len(s.Items), m.Width); !strings.HasPrefix(got, want) {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func FuzzArray(f *testing.F) {
	for _, seed := range []string{idxImages, gzipped(idxLabels), npyFile("<f2", "True", "1, 1, 2", "\x00\x38\x00\x3c"), npyFile("<U1", "False", "1,", "a\x00\x00\x00")} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		a, err := arrays.Parse("array", bytes.NewReader(data), int64(len(data)))
		for row := 0; err == nil && row < min(a.Rows, 3); row++ {
			_, notLabel := a.Label(row)
			_, notPicture := a.Picture(row)
			_, notVector := a.Vector(row)
			err = errors.Join(notLabel, notPicture, notVector)
		}
		if err != nil && !strings.HasPrefix(err.Error(), "array:") {
			t.Fatalf("%q does not name the file", err)
		}
	})
}

func FuzzCIFAR(f *testing.F) {
	f.Add([]byte{1, 2}, uint16(cifarPixels))
	f.Fuzz(func(t *testing.T, head []byte, more uint16) {
		a, labels, err := parseCIFAR("train.bin", append(head, make([]byte, more)...))
		if err != nil {
			return
		}
		if m, err := a.Picture(a.Rows - 1); err != nil || len(m.Pix) != cifarPixels || len(labels[0]) != a.Rows {
			t.Fatalf("%d rows, %d labels: %v", a.Rows, len(labels[0]), err)
		}
	})
}
