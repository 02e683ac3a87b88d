package dataset

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset/internal/formats"
)

func oneAnnotation(fields string) files {
	return files{"a.jpg": picture, "l.json": cocoOf(`{"id": 1, "file_name": "a.jpg"}`, `{"id": 1, "name": "cat"}`, `{"image_id": 1, "category_id": 1, `+fields+`}`)}
}

func TestCOCOBoxes(t *testing.T) {
	for fields, want := range map[string][]string{
		`"bbox": ["10,5", "20", 30.25, 1.5e1]`:                          {" cat{10.5 20 30.25 15}"},
		`"bbox": [40, 35, -30, -15]`:                                    {cat, "corners sorted"},
		`"bbox": [90, -5, 30, 15]`:                                      {" cat{90 0 10 10}+truncated", "l.json:3: a box of \"cat\" reaches 20 pixels past"},
		`"bbox": [0, 0, 101, 60]`:                                       {" cat{0 0 100 60}"},
		`"bbox": [200, 0, 5, 5]`:                                        {"", "dropped"},
		`"bbox": [10, 20, 2, 5]`:                                        {" cat{10 20 2 5}", "too small to train on"},
		`"bbox": [10, 20, 0, 5]`:                                        {" cat{0 0 0 0}+ignore", "no area"},
		`"bbox": [10, 20, 30, 15], "iscrowd": true`:                     {cat + "+ignore+crowd"},
		`"bbox": [10, 20, 30, 15], "iscrowd": "0", "ignore": 1`:         {cat + "+ignore"},
		`"bbox": [10, 20, 30, 15], "segmentation": {"counts": "a"}`:     {cat},
		`"bbox": [], "segmentation": [[10, 20, 12, 22], [40, 35, 999]]`: {cat},
	} {
		wantSet(t, oneAnnotation(fields).open(t, Options{}), "a.jpg"+want[0], want[1:]...)
	}
}

func TestBrokenCOCOIsRefusedWithItsLine(t *testing.T) {
	for fields, want := range map[string]string{
		`"bbox": [NaN, 1, 2, 3]`:     "NaN is not a finite number",
		`"bbox": ["inf", 1, 2, 3]`:   `an annotation of image 1: "inf" is not a finite`,
		`"bbox": [null, 1, 2, 3]`:    "an annotation of image 1: a coordinate is null",
		`"bbox": [1e300, 1, 2, 3]`:   "an annotation of image 1: 1e+300 is too large",
		`"bbox": ["1,234", 1, 2, 3]`: `an annotation of image 1: "1,234" could be`,
		`"bbox": [1, 2, 3]`:          `an annotation of image 1: "bbox" has 3 numbers`,
		`"area": 3`:                  "an annotation of image 1: it has neither",
		`"bbox": [1, 2, 3, 4],`:      "broken JSON",
	} {
		wantError(t, oneAnnotation(fields).write(t), Options{}, "l.json:3: "+want)
	}
	const a = `{"id": 1, "file_name": "a.jpg"}`
	var many []string
	for i := range formats.MaxClasses + 1 {
		many = append(many, fmt.Sprintf(`{"id":%d,"name":%[1]d}`, i))
	}
	for want, text := range map[string]string{
		`l.json:1: images "a.jpg" and "b.jpg" both have the id 1`: cocoOf(a+`,{"id": 1, "file_name": "b.jpg"}`, "", ""),
		`l.json:2: categories "x" and "y" both have the id 1`:     cocoOf(a, `{"id": 1, "name": "x"}, {"id": 1, "name": "y"}`, ""),
		"l.json:2: the set is over the limit of 20,000 classes":   cocoOf(a, strings.Join(many, ","), ""),
		"l.json:3: an annotation has the category_id 9":           cocoOf(a, "", `{"image_id": 1, "category_id": 9, "bbox": [1, 2, 3, 4]}`),
		"l.json:1: broken JSON: invalid character '/'":            "// labels\n" + coco("a.jpg"),
		"l.json:1: the JSON is cut short":                         coco("a.jpg")[:40],
	} {
		wantError(t, files{"a.jpg": picture, "l.json": text}.write(t), Options{}, want)
	}
}

func TestCOCOIdsComeBackAsTheyWere(t *testing.T) {
	d := files{"a.jpg": picture, "b.jpg": picture, "c.jpg": picture, "l.json": `{"annotations": [
		{"image_id": 9007199254740993, "category_id": "0", "bbox": [10, 20, 30, 15]},
		{"image_id": "x-7", "category_id": 90.0, "bbox": [10, 20, 30, 15]},
		{"image_id": 5, "category_id": 0, "bbox": [10, 20, 30, 15]}],
		"categories": [{"id": 90, "name": "../x"}, {"id": 0, "name": " cat\n"}],
		"images": [{"id": 9007199254740992, "file_name": "a.jpg"}, {"id": 9007199254740993, "file_name": "b.jpg"},
		{"id": "x-7", "coco_url": "http://example.org/val/c.jpg"}]}`}.open(t, Options{})
	wantSet(t, d, "a.jpg; b.jpg"+cat+"; val/c.jpg ../x{10 20 30 15}", "l.json:4: an annotation has the image_id 5")
	got, err := json.Marshal(append(d.ClassIDs, d.Items[0].ID, d.Items[1].ID, d.Items[2].ID))
	if want := `[90,0,9007199254740992,9007199254740993,"x-7"]`; string(got) != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestRoboflowExportsAreJoinedByClassName(t *testing.T) {
	const image, box = `{"id": 0, "file_name": "1.jpg"}`, `{"image_id": 0, "category_id": 2, "bbox": [10, 20, 30, 15]}`
	root := files{
		"README.roboflow.txt": "", "train/1.jpg": picture, "valid/1.jpg": picture,
		"train/_annotations.coco.json": cocoOf(image, `{"id": 0, "name": "cat"}, {"id": 1, "name": "shapes"}, {"id": 2, "name": "cat"}`, box),
		"valid/_annotations.coco.json": cocoOf(image, `{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}`, box),
	}.write(t)
	train := mustOpen(t, root, Options{Prefer: "train"})
	wantSet(t, train, "1.jpg"+cat)
	if !slices.Equal(train.ClassIDs, []ID{"2", "1"}) || !slices.Equal(train.Counts(), []int{1, 0}) {
		t.Errorf("%v have the ids %v and the counts %v", train.Classes, train.ClassIDs, train.Counts())
	}
	wantSet(t, mustOpen(t, root, Options{Prefer: "test"}), "1.jpg dog{10 20 30 15}")
	whole := mustOpen(t, root, Options{})
	wantSet(t, whole, "train/1.jpg"+cat+"; valid/1.jpg dog{10 20 30 15}")
	if whole.Items[0].ID == whole.Items[1].ID {
		t.Errorf("both pictures have the id %s", whole.Items[0].ID)
	}
}

func TestCOCOWithoutAnnotationsIsNotBackground(t *testing.T) {
	d := files{"a.jpg": picture, "l.json": `{"images": [{"id": 1, "file_name": "a.jpg"}, {"id": 1, "file_name": "a.jpg"}]}`}.open(t, Options{})
	wantSet(t, d, "a.jpg unlabelled", "listed twice", "has no labels")
}
