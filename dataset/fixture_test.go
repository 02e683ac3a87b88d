package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/imaging"
)

// files is the content of a set, by path.
type files map[string]string

// picture is a JPEG of 100 x 60 pixels.
var picture = func() string {
	var out bytes.Buffer
	if err := jpeg.Encode(&out, image.NewGray(image.Rect(0, 0, 100, 60)), nil); err != nil {
		panic(err)
	}
	return out.String()
}()

func (f files) write(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range f {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func (f files) open(t *testing.T, opts Options) *Dataset {
	t.Helper()
	return mustOpen(t, f.write(t), opts)
}

func mustOpen(t *testing.T, path string, opts Options) *Dataset {
	t.Helper()
	d, err := Open(t.Context(), path, opts)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func wantError(t *testing.T, path string, opts Options, want string) {
	t.Helper()
	if _, err := Open(t.Context(), path, opts); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got error %v, want %q", err, want)
	}
}

// summary gives each picture's name and objects, such as "a.jpg cat{1 2 3 4}+ignore; b.jpg unlabelled".
func summary(d *Dataset) string {
	var items []string
	for _, it := range d.Items {
		text := it.Name
		flag := func(set bool, word string) {
			if set {
				text += word
			}
		}
		flag(it.Unlabelled, " unlabelled")
		flag(it.err != nil, " unreadable")
		for _, o := range it.Objects {
			text += fmt.Sprintf(" %s%v", d.Classes[o.Class], imaging.Box{X: tidy(o.Box.X), Y: tidy(o.Box.Y), W: tidy(o.Box.W), H: tidy(o.Box.H)})
			flag(o.Ignore, "+ignore")
			flag(o.Crowd, "+crowd")
			flag(o.Truncated, "+truncated")
		}
		items = append(items, text)
	}
	return strings.Join(items, "; ")
}

// wantSet checks a set's summary, and that each of its problems in turn mentions the given text.
func wantSet(t *testing.T, d *Dataset, want string, problems ...string) {
	t.Helper()
	if got := summary(d); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if !slices.EqualFunc(d.Problems, problems, func(p Problem, text string) bool { return strings.Contains(p.String(), text) }) {
		t.Errorf("got the problems %v, want %q", d.Problems, problems)
	}
}

// cat is the object that the helpers below put in a picture, as summary shows it.
const cat = " cat{10 20 30 15}"

const vocCat = "<object><name>cat</name><bndbox><xmin>11</xmin><ymin>21</ymin><xmax>40</xmax><ymax>35</ymax></bndbox></object>"

func voc(filename string) string {
	return annotation("<filename>" + filename + "</filename>" + vocCat)
}

func annotation(body string) string {
	return "<annotation>\n" + body + "\n</annotation>\n"
}

func coco(names ...string) string {
	var images, annotations []string
	for i, name := range names {
		images = append(images, fmt.Sprintf(`{"id": %d, "file_name": %q}`, i, name))
		annotations = append(annotations, fmt.Sprintf(`{"image_id": %d, "category_id": 0, "bbox": [10, 20, 30, 15]}`, i))
	}
	return cocoOf(strings.Join(images, ","), `{"id": 0, "name": "cat"}`, strings.Join(annotations, ","))
}

// cocoOf puts images, categories and annotations on lines 1, 2 and 3.
func cocoOf(images, categories, annotations string) string {
	return fmt.Sprintf("{\"images\": [%s],\n\"categories\": [%s],\n\"annotations\": [%s]}\n", images, categories, annotations)
}

const imglabCat = `<dataset><images><image file="a.jpg"><box left="10" top="20" width="30" height="15"><label>cat</label></box></image></images></dataset>`

const labelMeCat = "<object><name>cat</name><polygon><pt><x>10</x><y>35</y></pt><pt><x>25</x><y>20</y></pt><pt><x>40</x><y>30</y></pt></polygon></object>"

// distinct returns a picture whose bytes are its own.
func distinct(n int) string {
	return picture[:2] + fmt.Sprintf("\xff\xfe\x00\x06%04d", n) + picture[2:]
}
