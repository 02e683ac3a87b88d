package dataset

import (
	"path/filepath"
	"testing"
)

func TestPicturesAreFound(t *testing.T) {
	for _, c := range []struct{ labels, text, picture string }{
		{"l.json", coco("a"), "a.png"},
		{"l.json", coco("A.JPG"), "a.jpg"},
		{"l.json", coco("cafe\u0301.jpg"), "café.jpg"},
		{"l.json", coco(`Sub\a.jpg`), "sub/a.jpg"},
		{"l.json", coco(`C:\Users\me\a.jpg`), "images/a.jpg"},
		{"l.json", coco("/home/someone/set/a.jpg"), "a.jpg"},
		{"l.json", coco("a.jpg"), "some/other/place/a.jpg"},
		{"labels/l.json", coco("../train/images/a.jpg"), "train/images/a.jpg"},
		{"annotations/instances_val2017.json", coco("a.jpg"), "val2017/a.jpg"},
		{"Annotations/a.xml", voc("a.jpg"), "JPEGImages/a.jpg"},
		{"Annotations/k/kitchen/a.xml", annotation(labelMeCat), "Images/k/kitchen/a.jpg"},
		{"a.v2.xml", voc("before renaming.jpg"), "a.v2.jpg"},
		{"a.jpg.xml", voc(""), "a.jpg"},
		{"a.xml", voc("a.xml"), "a.jpg"},
		{"0001.xml", voc("a.jpg"), "a.jpg"},
	} {
		root := files{c.labels: c.text, c.picture: picture}.write(t)
		for _, path := range []string{root, filepath.Join(root, c.labels)} {
			d := mustOpen(t, path, Options{})
			if len(d.Items) != 1 || d.Items[0].Path != filepath.Join(root, c.picture) || len(d.Items[0].Objects) != 1 || len(d.Problems) > 0 {
				t.Errorf("%s for %s: got %+v, %v", path, c.picture, d.Items, d.Problems)
			}
		}
	}
}

func TestPicturesThatLieApart(t *testing.T) {
	for name, text := range (files{"a.xml": voc("a.jpg"), "l.json": coco("a.jpg")}) {
		labels := files{name: text}.write(t)
		wantError(t, labels, Options{}, "give their folder with --images")
		wantSet(t, mustOpen(t, labels, Options{Images: files{"a.jpg": picture}.write(t)}), "a.jpg"+cat)
	}
}

func TestAMissingPictureIsNeverReplacedByAnother(t *testing.T) {
	d := files{"train/l.json": coco("a.jpg", "b.jpg"), "train/a.jpg": picture, "test/b.jpg": picture}.open(t, Options{})
	wantSet(t, d, "a.jpg"+cat+"; b.jpg unreadable"+cat, "l.json:1: b.jpg: picture not found; tried "+filepath.Join(d.Path, "train", "b.jpg"))

	d = files{"a.jpg": picture, "a.xml": voc("a.jpg"), "b.xml": voc("a.jpg")}.open(t, Options{})
	wantSet(t, d, "a.jpg"+cat+"; b unreadable"+cat, "b.xml: b: picture not found")

	d = files{"l.json": coco("a.jpg", "b"), "a.jpg": picture, "a.png": picture, "b.jpg": picture, "b.png": picture}.open(t, Options{})
	wantSet(t, d, "a.jpg"+cat+"; b unreadable"+cat, "b: it could be")
}

func TestACopiedSetUsesItsOwnPictures(t *testing.T) {
	original := filepath.Join(files{"images/a.jpg": picture}.write(t), "images", "a.jpg")
	if got := (files{"l.json": coco(original)}).open(t, Options{}).Items[0]; got.Path != original || got.Name != "a.jpg" {
		t.Errorf("without a copy: %+v", got)
	}
	d := files{"l.json": coco(original), "images/a.jpg": picture}.open(t, Options{})
	if d.Items[0].Path != filepath.Join(d.Path, "images", "a.jpg") {
		t.Errorf("with a copy: %+v", d.Items[0])
	}
}
