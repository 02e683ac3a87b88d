package dataset

import (
	"fmt"
	"maps"
	"strings"
	"testing"
)

func TestTheChoiceOfSplit(t *testing.T) {
	for _, c := range []struct{ has, split, prefer, want string }{
		{"test train", "", "", ""},
		{"test train", "all", "train", ""},
		{"train val", "Validation", "", "val"},
		{"train trainval", "", "train", "trainval"},
		{"train trainval", "train", "", "train"},
		{"test trainval", "train", "", "trainval"},
		{"train val", "", "test", "val"},
		{"train", "", "test", "train"},
		{"", "", "train", ""},
		{"", "test", "", "test by hash"},
		{"", "val", "", `set has no splits of its own, and can be divided only into train and test, not "val"`},
		{"train val", "test", "", `set has no split "test"; choose one of train, val, or all, with --split`},
	} {
		chosen, err := choose("set", strings.Fields(c.has), Options{Split: c.split, Prefer: c.prefer})
		got := chosen.split
		if err != nil {
			got = err.Error()
		} else if chosen.byHash {
			got += " by hash"
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestLayoutsWithSplits(t *testing.T) {
	flat := files{"a.jpg": picture, "b.jpg": picture}
	for name, c := range map[string]struct {
		pictures, labels files
		train, test      string
	}{
		"VOCdevkit": {files{"kit/VOC/JPEGImages/a.jpg": picture, "kit/VOC/JPEGImages/b.jpg": picture}, files{
			"kit/VOC/Annotations/a.xml": voc("a.jpg"), "kit/VOC/Annotations/b.xml": voc("b.jpg"),
			"kit/VOC/ImageSets/Main/trainval.txt": "a\n", "kit/VOC/ImageSets/Main/test.txt": "b\n",
			"kit/VOC/ImageSets/Main/cat_test.txt": "a 1\n", "kit/VOC/ImageSets/Layout/test.txt": "a 1\n",
		}, "a.jpg", "b.jpg"},
		"SUN2012": {files{"Images/b/bar/1.jpg": picture, "Images/k/kitchen/1.jpg": picture}, files{
			"Annotations/b/bar/1.xml": annotation(labelMeCat), "Annotations/k/kitchen/1.xml": annotation(labelMeCat),
			"TRAIN.TXT": "\ufeff# scenes\r\n\r\nb\\bar\\1.jpg\r\n", "test.txt": "k/kitchen/1\nk/kitchen/1\n",
		}, "b/bar/1.jpg", "k/kitchen/1.jpg"},
		"folders": {files{"train/a.jpg": picture, "test/a.jpg": picture},
			files{"train/a.xml": voc("a.jpg"), "test/a.xml": voc("a.jpg")}, "train/a.jpg", "test/a.jpg"},
		"two extensions": {flat, files{"a.jpg.xml": voc(""), "b.jpg.xml": voc(""), "train.txt": "a.jpg", "test.txt": "b"}, "a.jpg", "b.jpg"},
		"COCO and lists": {flat, files{"l.json": coco("a.jpg", "b.jpg"), "train.txt": "a", "test.txt": "/elsewhere/b.jpg"}, "a.jpg", "b.jpg"},
		"COCO's release": {files{"train2017/a.jpg": picture, "val2017/b.jpg": picture}, files{
			"annotations/instances_train2017.json": coco("a.jpg"), "annotations/instances_val2017.json": coco("b.jpg"),
			"annotations/captions_val2017.json": cocoOf("", "", `{"caption": "a cat"}`),
		}, "a.jpg", "b.jpg"},
	} {
		t.Run(name, func(t *testing.T) {
			maps.Copy(c.labels, c.pictures)
			root := c.labels.write(t)
			wantSet(t, mustOpen(t, root, Options{Prefer: "train"}), c.train+cat)
			wantSet(t, mustOpen(t, root, Options{Prefer: "test"}), c.test+cat)
			if whole := mustOpen(t, root, Options{}); len(whole.Items) != 2 {
				t.Errorf("the whole set is %s", summary(whole))
			}
		})
	}
}

func TestListsThatDisagreeWithTheLabels(t *testing.T) {
	d := files{"a.jpg": picture, "b.jpg": picture, "a.xml": voc("a.jpg"), "train.txt": "a\nb\nb\n"}.open(t, Options{Split: "train"})
	wantSet(t, d, "a.jpg"+cat+"; b.jpg unlabelled", "train.txt:2: b.jpg has no labels")
	wantError(t, files{"x/a.xml": voc(""), "y/a.xml": voc(""), "train.txt": "a"}.write(t), Options{Split: "train"}, `train.txt:1: "a" could be`)
}

func TestABrokenTrainingFileIsNotReplacedByTheTestFile(t *testing.T) {
	for text, want := range map[string]string{"": "the file is empty", "```json\n" + coco("a.jpg"): "broken JSON"} {
		wantError(t, files{"a.jpg": picture, "train.json": text, "test.json": coco("a.jpg")}.write(t), Options{Prefer: "train"}, "train.json:1: "+want)
	}
}

func TestDividingByHashIsAPartitionThatIgnoresTheFormat(t *testing.T) {
	asVOC, asCOCO, names := files{}, files{}, []string{}
	for i := range 40 {
		name := fmt.Sprintf("%02d", i)
		asVOC[name+".jpg"], asVOC[name+".xml"], asCOCO[name+".jpg"] = distinct(i), voc(""), distinct(i)
		names = append(names, name+".jpg")
	}
	asCOCO["l.json"] = coco(names...)
	root, ids := asVOC.write(t), map[string]ID{}
	for _, it := range mustOpen(t, root, Options{}).Items {
		ids[it.Name] = it.ID
	}
	for _, split := range []string{"train", "test"} {
		d := mustOpen(t, root, Options{Split: split, Jobs: 1})
		wantSet(t, asCOCO.open(t, Options{Split: split, Jobs: 3}), summary(d))
		for _, it := range d.Items {
			if ids[it.Name] != it.ID {
				t.Errorf("%s is in both parts, or changed its id", it.Name)
			}
			delete(ids, it.Name)
		}
	}
	if len(ids) > 0 {
		t.Errorf("%v are in neither part", ids)
	}
}

func TestTheHashIsFixedAndHoldsOutAFifth(t *testing.T) {
	// SHA-256 of "abc" starts with ba7816bf8f01cfea, which leaves 4 when divided by 5.
	if hashSplit("abc.jpg") != "train" {
		t.Error("abc.jpg is held out")
	}
	held := 0
	for i := range 5000 {
		if hashSplit(fmt.Sprintf("img_%d", i)) == "test" {
			held++
		}
	}
	if held < 900 || held > 1100 {
		t.Errorf("%d of 5000 are held out", held)
	}
}
