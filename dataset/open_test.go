package dataset

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset/internal/formats"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

func TestANameIsLookedUpUnderTheRoot(t *testing.T) {
	root := files{"Pets/a.jpg": picture, "Pets/a.xml": voc("a.jpg")}.write(t)
	pets := filepath.Join(root, "Pets")
	t.Setenv("HDET_DATA", root)
	for _, c := range [][2]string{{"pets", ""}, {"PETS", root}, {"sun", pets}} {
		if d := mustOpen(t, c[0], Options{Root: c[1]}); d.Path != pets || d.Name != "Pets" {
			t.Errorf("%q opened %s", c, d.Path)
		}
	}
	wantError(t, "sun", Options{}, filepath.Join(root, "sun")+"; download SUN09")
	wantError(t, filepath.Join(root, "none"), Options{}, "no such file or folder")
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for want, set := range map[string]files{
		"found no labels; hdet reads":       {"a.jpg": picture},
		"r.json: this is COCO results":      {"r.json": `[{"category_id": 1}]`},
		"holds labels in two formats":       {"l.json": coco("a.jpg"), "a.xml": voc("a.jpg")},
		"more than one label file":          {"one.json": coco("a.jpg"), "two.json": coco("a.jpg")},
		"the set has no pictures":           {"l.json": coco()},
		"settings.json is not a label file": {"settings.json": `{"mode": "annotations"}`},
	} {
		wantError(t, set.write(t), Options{}, want)
	}
	root := files{"l.json": "", "a.jpg": picture}.write(t)
	wantError(t, filepath.Join(root, "l.json"), Options{}, "l.json: the file is empty")
	wantError(t, filepath.Join(root, "a.jpg"), Options{}, "a.jpg: not a label file")
	wantError(t, root, Options{Frame: "sideways"}, "unknown frame")
	wantError(t, root, Options{Images: filepath.Join(root, "none")}, "no such folder of pictures")
}

func TestOpenStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Open(ctx, files{"a.jpg": picture, "a.xml": voc("a.jpg")}.write(t), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func realData(t *testing.T, name string) string {
	path := filepath.Join(os.Getenv("HDET_DATA"), name)
	if os.Getenv("HDET_DATA") == "" || !isDir(path) {
		t.Skipf("needs the real set %q in the folder that HDET_DATA names", name)
	}
	return path
}

func TestRealSetsHaveTheirPublishedSizes(t *testing.T) {
	for name, want := range map[string]struct{ train, test, boxes int }{
		"gtsdb": {600, 300, 1213}, "faces": {4, 5, 43},
	} {
		t.Run(name, func(t *testing.T) {
			train, test := mustOpen(t, realData(t, name), Options{Split: "train"}), mustOpen(t, realData(t, name), Options{Split: "test"})
			boxes := 0
			for _, it := range slices.Concat(train.Items, test.Items) {
				if boxes += len(it.Objects); it.err != nil || it.Unlabelled {
					t.Fatalf("%s is unusable: %v", it.Name, it.err)
				}
			}
			if len(train.Items) != want.train || len(test.Items) != want.test || boxes != want.boxes {
				t.Errorf("%d + %d pictures with %d boxes, want %+v", len(train.Items), len(test.Items), boxes, want)
			}
		})
	}
}

func TestARealSetInSUNsLayout(t *testing.T) {
	d := mustOpen(t, "sun", Options{Root: realData(t, "miniplaces"), Split: "test"})
	if d.Format != "labelme-xml" || len(d.Items) != 371 || slices.ContainsFunc(d.Items, func(it Item) bool { return it.err != nil || it.Unlabelled }) {
		t.Errorf("%d pictures of %s, with the problems %v", len(d.Items), d.Format, d.Problems)
	}
}

// fuzzReader checks that a reader names the file in its errors, and that whatever it
// accepts ends as boxes inside the picture.
func fuzzReader(f *testing.F, read func(string, []byte) (*formats.Sheet, error), seeds ...string) {
	fuzzBytes(f, func(file string, data []byte) (*formats.Sheet, error) { return read(file, textfile.Decode(data)) }, seeds...)
}

func fuzzBytes(f *testing.F, read func(string, []byte) (*formats.Sheet, error), seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		formats.Recognise(data)
		s, err := read("labels", data)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "labels:") {
				t.Fatalf("%q does not name the file", err)
			}
			return
		}
		for _, r := range s.Records {
			var it Item
			it.Width, it.Height = 100, 60
			place(&it, &record{Record: r}, nil)
			for _, o := range it.Objects {
				if inside := o.Box.Intersect(imaging.Box{W: 100, H: 60}); !(o.Box.Area()-inside.Area() < 1e-6) || !o.Ignore && !(inside.Area() > 0) {
					t.Fatalf("got %+v", o)
				}
			}
		}
	})
}

// fromText lets a reader that walks JSON be given text.
func fromText(read func(string, *textfile.JSON) (*formats.Sheet, error)) func(string, []byte) (*formats.Sheet, error) {
	return func(file string, text []byte) (*formats.Sheet, error) {
		j, err := textfile.NewJSON(file, text)
		if err != nil {
			return nil, err
		}
		return read(file, j)
	}
}

func FuzzCOCO(f *testing.F) {
	fuzzReader(f, fromText(formats.ReadCOCO), coco("a.jpg", "b.jpg"), oneAnnotation(`"segmentation": [[1, 2, "3,5", 400]], "iscrowd": 1`)["l.json"])
}

func FuzzAnnotation(f *testing.F) {
	fuzzReader(f, formats.ReadAnnotation, voc("a.jpg"), annotation(labelMeCat))
}

func FuzzImglab(f *testing.F) {
	fuzzReader(f, formats.ReadImglab, imglabCat)
}

func FuzzList(f *testing.F) {
	f.Add("# list\nx/a\n\"C:\\y\\a.jpg\"\nb.png\nc\n")
	paths := []string{"x/a.xml", "y/a.xml", "b.xml"}
	f.Fuzz(func(t *testing.T, text string) {
		list := filepath.Join(files{"train.txt": text}.write(t), "train.txt")
		named, _, err := readList(list, paths)
		if err != nil && !strings.HasPrefix(err.Error(), list+":") {
			t.Fatalf("%q does not name the file", err)
		}
		for i, path := range named {
			if !slices.Contains(paths, path) || slices.Contains(named[:i], path) {
				t.Fatalf("got %q", named)
			}
		}
	})
}
