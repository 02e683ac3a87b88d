package dataset

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/imaging"
)

func studioTask(annotations string) string {
	return `[{"id": 1, "data": {"image": "a.jpg"}, "annotations": [` + annotations + `]}]`
}

const studioPlace = `"x": 10, "y": 33.333333333, "width": 30, "height": 25`

func TestWhatToolsExport(t *testing.T) {
	region := func(id, kind, value string) string {
		return `{"id": "` + id + `", "type": "` + kind + `", "from_name": "` + kind + `", "to_name": "image", "value": {` + value + `}}`
	}
	row := func(id, x string) string {
		return `{"id": 1, "annotation_id": ` + id + `, "image": "a.jpg", "label": [{` + strings.Replace(studioPlace, "10", x, 1) + `, "rectanglelabels": ["cat"]}]}`
	}
	track := func(shapes string) string {
		return `<annotations><meta><task><size>2</size></task></meta><track id="0" label="cat">` + shapes + `</track></annotations>`
	}
	for name, c := range map[string]struct {
		set      files
		want     string
		problems []string
	}{
		"COCO, an empty bbox":       {oneAnnotation(`"bbox": [], "segmentation": []`), "a.jpg", []string{"dropped"}},
		"COCO, a bbox with names":   {oneAnnotation(`"bbox": {"x": 10, "y": 20, "width": 30, "height": 15}`), "a.jpg" + cat, nil},
		"COCO, runs":                {oneAnnotation(`"segmentation": {"size": [60, 100], "counts": [620, 15, 45, 15, 5305]}`), "a.jpg cat{10 20 2 15}", []string{"too small"}},
		"COCO, packed runs":         {oneAnnotation(`"segmentation": {"size": [60, 100], "counts": "\\c0?]1000"}`), "a.jpg cat{10 20 3 15}", nil},
		"COCO from CVAT, turned":    {oneAnnotation(`"bbox": [17.5, 12.5, 15, 30], "attributes": {"rotation": 90}`), "a.jpg" + cat, nil},
		"COCO, panoptic":            {files{"l.json": cocoOf(`{"id": 0, "file_name": "a.jpg"}`, `{"id": 0, "name": "cat", "isthing": 1}`, `{"image_id": 0, "segments_info": [{"category_id": 0, "bbox": [10, 20, 30, 15]}]}`)}, "a.jpg" + cat, nil},
		"COCO, an upload's prefix":  {files{"l.json": coco("images/0a1b2c3d-a.jpg")}, "a.jpg" + cat, nil},
		"COCO, a leading space":     {files{"l.json": coco(" b.jpg"), " b.jpg": picture}, " b.jpg" + cat, nil},
		"roLabelImg":                {files{"a.xml": annotation("<object><name>cat</name><robndbox><cx>25</cx><cy>27.5</cy><w>15</w><h>30</h><angle>1.570796326795</angle></robndbox></object>")}, "a.jpg" + cat, nil},
		"Studio, a choice":          {files{"l.json": studioTask(`{"result": [` + region("r", "rectangle", studioPlace) + "," + region("r", "choices", studioPlace+`, "choices": ["cat"]`) + `]}`)}, "a.jpg" + cat, nil},
		"Studio, a key point":       {files{"l.json": studio(studioBox(studioPlace) + "," + region("k", "keypointlabels", `"x": 5, "y": 5, "width": 1, "keypointlabels": ["eye"]`))}, "a.jpg" + cat, []string{"dropped"}},
		"Studio, an empty label":    {files{"l.json": studio(region("r", "rectanglelabels", studioPlace+`, "rectanglelabels": []`))}, "a.jpg unnamed{10 20 30 15}+ignore", []string{"no name"}},
		"Studio, a skipped task":    {files{"l.json": studioTask(`{"skipped": true, "result": []}`)}, "a.jpg unlabelled", []string{"no labels"}},
		"Studio, two rows":          {files{"l.json": "[" + row("9", "10") + "," + row("8", "50") + "]"}, "a.jpg" + cat, []string{"newest"}},
		"Studio, YOLO with notes":   {files{"a.txt": yoloCat, "classes.txt": "cat", "notes.json": `{"categories": [{"id": 0, "name": "cat"}]}`}, "a.jpg" + cat, nil},
		"Studio, a name from a URL": {files{"s/labels/b%20c.txt": yoloCat, "s/images/b c.jpg": picture, "classes.txt": "cat"}, "b c.jpg" + cat, nil},
		"YOLO, a track":             {files{"a.txt": "0 0.25 0.4583333333 0.3 0.25 0.9 7\n", "classes.txt": "cat"}, "a.jpg" + cat, []string{"track"}},
		"YOLO, key points":          {files{"a.txt": "0 0.25 0.4583333333 0.3 0.25 0.2 0.4 2 0.3 0.5 1\n", "classes.txt": "cat"}, "a.jpg" + cat, []string{"key points"}},
		"YOLO, a comment":           {files{"a.txt": yoloCat, "classes.txt": "# my classes\ncat"}, "a.jpg" + cat, []string{"comment"}},
		"CVAT, an object leaves": {
			files{"l.xml": track(`<box frame="0" xtl="10" ytl="20" xbr="40" ybr="35"/><box frame="1" outside="1" xtl="10" ytl="20" xbr="40" ybr="35"/>`), "images/frame_000000.jpg": picture, "images/frame_000001.jpg": picture},
			"frame_000000.jpg" + cat + "; frame_000001.jpg", nil,
		},
	} {
		t.Run(name, func(t *testing.T) { wantSet(t, photo.with(c.set).open(t, Options{}), c.want, c.problems...) })
	}
}

func TestDataYAMLIsReadAsUltralyticsDoes(t *testing.T) {
	labelled := func(paths ...string) files {
		set := files{}
		for _, path := range paths {
			set[path+".jpg"], set[strings.Replace(path, "images", "labels", 1)+".txt"] = picture, yoloCat
		}
		return set
	}
	set := labelled("set/images/train/a", "set/images/val/v", "set/v2/images/train/b", "more/images/c").with(files{
		"set/train.txt": "./images/val/v.jpg\n", "set/one.txt": "./images/train/a.jpg\n", "set/two.txt": "./v2/images/train/b.jpg\n",
	})
	for config, want := range map[string][]string{
		"train: images/train":                   {"a.jpg"},
		"path: v2\ntrain: images/train":         {"b.jpg"},
		"train: [images/train, ../more/images]": {"a.jpg", "c.jpg"},
		"train: [one.txt, two.txt]":             {"a.jpg", "b.jpg"},
	} {
		root := set.with(files{"set/data.yaml": config + "\nval: images/val\nnc: 1\n"}).write(t)
		var got []string
		for _, it := range mustOpen(t, filepath.Join(root, "set", "data.yaml"), Options{Split: "train"}).Items {
			got = append(got, filepath.Base(it.Path))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", config, got, want)
		}
	}
}

func zipped(t *testing.T, set files) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, content := range set {
		f, err := w.Create(name)
		if err == nil {
			_, err = f.Write([]byte(content))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(files{"export.zip": out.String()}.write(t), "export.zip")
}

func TestAZipIsASet(t *testing.T) {
	cache := t.TempDir()
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, cache)
	}
	wantError(t, zipped(t, files{"a.jpg": picture, "../out.txt": "x"}), Options{}, `export.zip: the entry "../out.txt" would land outside`)
	wantError(t, zipped(t, files{"zeros.txt": strings.Repeat("0", 24<<20)}), Options{}, `export.zip: with the entry "zeros.txt" it unpacks to more than the limit`)
	if left, _ := filepath.Glob(filepath.Join(cache, "hdet", ".unpacked", "*")); len(left) > 0 {
		t.Errorf("a refusal left %q", left)
	}
	d := mustOpen(t, zipped(t, files{"project/a.jpg": picture, "project/a.xml": voc("a.jpg"), "__MACOSX/._a.xml": ""}), Options{})
	wantSet(t, d, "a.jpg"+cat)
	if _, err := d.Items[0].Load(); err != nil || d.Name != "export" {
		t.Errorf("got %q, %v", d.Name, err)
	}
}

func TestOpenImagesPicturesAreCheckedOnlyForTheirLabels(t *testing.T) {
	d := files{
		"test-annotations-bbox.csv": "ImageID,LabelName,XMin,XMax,YMin,YMax\na,cat,0.1,0.4,0.3,0.6\nc,dog,0.1,0.4,0.3,0.6\n", "test-annotations-human-imagelabels.csv": imageLabels,
		"a.jpg": picture, "b.jpg": picture, "c.jpg": picture,
	}.open(t, Options{})
	var out bytes.Buffer
	if _, err := d.WriteCOCO(&out); err != nil {
		t.Fatal(err)
	}
	for _, d := range []*Dataset{d, files{"l.json": out.String()}.open(t, Options{PicturesOptional: true})} {
		for _, it := range d.Items {
			if ofDog := it.Name == "c.jpg"; len(d.Items) != 3 || it.Checked(0) == ofDog || it.Checked(1) != ofDog {
				t.Errorf("%s of %d in %s is checked for %v", it.Name, len(d.Items), d.Format, it.checked)
			}
		}
	}
}

func TestSetsJoinByNameAndLeaveOutByPattern(t *testing.T) {
	opts := Options{Exclude: []string{"*_aug.*", "old"}}
	first := files{"a.jpg": picture, "a.txt": "1" + yoloCat[1:], "a_aug.jpg": picture, "a_aug.txt": yoloCat, "classes.txt": "dog\ncat"}.open(t, opts)
	second := files{"b.jpg": picture, "l.json": coco("b.jpg"), "old/l.json": "{\"categories\": broken"}.open(t, opts)
	d := Join(first, second)
	if wantSet(t, d, "a.jpg"+cat+"; b.jpg"+cat, "only 1 of the 2 classes"); !d.Items[0].Checked(0) || d.Items[1].Checked(0) || !d.Items[1].Checked(1) {
		t.Errorf("got %+v", d.Items)
	}
}

func TestWrittenNumbersAreTheUsersOwn(t *testing.T) {
	root := photo.with(files{"a.txt": "2" + yoloCat[1:], "classes.txt": "zebra\n=\ncat", "b.jpg": picture}).write(t)
	names := filepath.Join(files{"names.txt": "ant\ncat\n"}.write(t), "names.txt")
	for _, want := range []string{"2", "1"} {
		d, out := mustOpen(t, root, Options{}), t.TempDir()
		var err error
		if want == "1" {
			_, err = d.NumberAs(names)
		}
		_, writeErr := d.Write(t.Context(), out, WriteOptions{Format: "yolo"})
		labels, _ := os.ReadFile(filepath.Join(out, "labels", "a.txt"))
		config, _ := os.ReadFile(filepath.Join(out, "data.yaml"))
		if err = errors.Join(err, writeErr); err != nil || !bytes.HasPrefix(labels, []byte(want+" ")) || !bytes.Contains(config, []byte(want+`: "cat"`)) || !bytes.Contains(config, []byte(`"="`)) {
			t.Errorf("got %q, %q, %v; want the number %s", labels, config, err, want)
		}
		if _, err := os.Stat(filepath.Join(out, "images", "b.jpg")); err == nil {
			t.Error("the unlabelled picture would be trained on as background")
		}
	}
}

func TestResultsThatUltralyticsWrites(t *testing.T) {
	d := files{"0002.jpg": picture, "0001.jpg": picture, "l.json": strings.NewReplacer(`"id": 0, "f`, `"id": 2, "f`, `"image_id": 0`, `"image_id": 2`).Replace(coco("0001.jpg", "0002.jpg"))}.open(t, Options{})
	dir := files{"r.json": `[{"image_id": 1, "category_id": 0, "bbox": [1, 2, 3, 4], "score": 0.5}]`, "run/labels/0002.txt": "0 0.5 0.5 0.5 0.5 0.75\n"}.write(t)
	for ids, at := range map[string]int{"": 1, "ids": 1, "names": 0} {
		r, err := d.ReadResults(filepath.Join(dir, "r.json"), ResultOptions{ImageIDs: ids})
		if err != nil || len(r.Found[at]) != 1 || (len(r.Doubts) > 0) != (ids == "") {
			t.Errorf("%q: got %+v, %v", ids, r, err)
		}
	}
	r, err := d.ReadResults(filepath.Join(dir, "run"), ResultOptions{})
	if err != nil || !slices.Equal(r.Found[1], []Detection{{"cat", 0.75, imaging.Box{X: 25, Y: 15, W: 50, H: 30}}}) {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestAuditListsRepeatsAndScores(t *testing.T) {
	scored := strings.TrimSpace(yoloCat) + " 0.9\n"
	wantSet(t, photo.with(files{"a.txt": scored + scored, "classes.txt": "cat"}).open(t, Options{Audit: true}), "a.jpg"+cat+cat, "every box has a score", "repeats that of line 1")
}

func TestHashedSplitKeepsCopiesTogether(t *testing.T) {
	m, root := imaging.New(8, 6, 1), t.TempDir()
	for i := range m.Pix {
		m.Pix[i] = uint8(i * i * 37)
	}
	var names []string
	for i := range 20 {
		names = append(names, string(rune('a'+i))+".jpg")
		if err := imaging.Resize(m, 100+8*i, 75+6*i).Save(filepath.Join(root, names[i])); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(root, "l.json"), []byte(coco(names...)), 0o666); err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(names, func(name string) bool { return hashSplit(name) != hashSplit("a.jpg") }) {
		t.Fatal("the names alone would not part them")
	}
	if d := mustOpen(t, root, Options{Split: hashSplit("a.jpg")}); len(d.Items) != 20 {
		t.Errorf("%d of 20 copies are on one side", len(d.Items))
	}
}
