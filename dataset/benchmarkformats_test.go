package dataset

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset/internal/formats"
)

const (
	kittiCat    = "cat 0.00 0 -1.5 10 20 40 35 1.6 1.6 3.6 -0.6 1.7 46.7 -1.5\n"
	kittiRegion = "DontCare -1 -1 -10 60 5 80 25 -1 -1 -1 -1000 -1000 -1000 -10\n"
	motRows     = "1,7,11,21,30,15,1,1,1.0\n2,7,13,21,30,15,1,1,0.4\n2,8,61,6,20,20,0,7,1\n"
	droneRows   = "10,20,30,15,1,4,0,0\n60,5,20,20,0,0,0,0,\n"
	widerRows   = "0--Fair/a.jpg\n2\n10 20 30 15 0 0 0 0 0 0 \n60 5 20 20 2 0 0 1 0 0 \n0--Fair/b.jpg\n0\n0 0 0 0 0 0 0 0 0 0 \n"
	createMLCat = `[{"image": "a.jpg", "annotations": [{"label": "cat", "coordinates": {"x": 25, "y": 27.5, "width": 30, "height": 15}}]}]`
	viaCat      = `{"a.jpg9": {"filename": "a.jpg", "file_attributes": {}, "regions": [{"shape_attributes": {"name": "rect", "x": 10, "y": 20, "width": 30, "height": 15}, "region_attributes": {"kind": "cat"}}]}}`
	viaOldCat   = `{"a.jpg9": {"filename": "a.jpg", "regions": {"0": {"shape_attributes": {"name": "polygon", "all_points_x": [10, 40, 25], "all_points_y": [20, 20, 35]}, "region_attributes": {"kind": {"cat": true}}}}}}`
	viaTableCat = "filename,file_size,file_attributes,region_count,region_id,region_shape_attributes,region_attributes\n" +
		`a.jpg,9,{},1,0,"{""name"":""ellipse"",""cx"":25,""cy"":27.5,""rx"":15,""ry"":7.5}","{""kind"":""cat""}"` + "\n"
	hubCat      = `{"file_name": "a.jpg", "objects": {"bbox": [[10, 20, 30, 15]], "category": ["cat"]}}` + "\n"
	hubListCat  = `{"file_name": "a.jpg", "objects": [{"bbox": [10, 20, 30, 15], "label": "cat"}]}` + "\n"
	datumaroCat = `{"categories": {"label": {"labels": [{"name": "cat"}]}}, "items": [{"id": "a", "annotations": [{"type": "bbox", "label_id": 0, "bbox": [10, 20, 30, 15]}]}]}`
	imageLabels = "ImageID,Source,LabelName,Confidence\nb,verification,cat,0\n"
)

// maskFile returns a PNG in which the n-th rectangle has the value n.
func maskFile(objects ...image.Rectangle) string {
	m := image.NewGray(image.Rect(0, 0, 100, 60))
	for n, r := range objects {
		for i := range r.Dx() * r.Dy() {
			m.Pix[(r.Min.Y+i/r.Dx())*100+r.Min.X+i%r.Dx()] = uint8(n + 1)
		}
	}
	var out bytes.Buffer
	if err := png.Encode(&out, m); err != nil {
		panic(err)
	}
	return out.String()
}

func TestFormatsOfBenchmarksAndAnnotators(t *testing.T) {
	const box, region = "{10 20 30 15}", "{60 5 20 20}+ignore+crowd"
	for _, c := range []struct {
		format string
		set    files
		want   string
	}{
		{"kitti", files{"label_2/a.txt": kittiCat + kittiRegion, "image_2/a.jpg": picture, "calib/a.txt": "P0: 1 2 3 4 5 6 7 8 9 1 2 3\n"}, "a.jpg" + cat + " DontCare" + region},
		{
			"mot",
			files{"s/gt/gt.txt": motRows, "s/det/det.txt": "1,-1,5,5,9,9,0.5\n", "s/img1/000001.jpg": picture, "s/img1/000002.jpg": picture, "s/img1/000003.jpg": picture},
			"s/img1/000001.jpg pedestrian" + box + "; s/img1/000002.jpg pedestrian{12 20 30 15}+truncated static person" + region + "; s/img1/000003.jpg",
		},
		{"mot", files{"s/gt/gt.txt": "1,1,10,20,30,15,1,1,1\n", "s/gt/labels.txt": "cat\n", "s/img1/000001.jpg": picture}, "s/img1/000001.jpg" + cat},
		{"visdrone", files{"annotations/a.txt": droneRows, "images/a.jpg": picture}, "a.jpg car" + box + " ignored region" + region},
		{"visdrone", files{"annotations/s.txt": "1,3,10,20,30,15,1,4,0,0\n", "sequences/s/0000001.jpg": picture}, "s/0000001.jpg car" + box},
		{
			"wider-face",
			files{"wider_face_split/wider_face_val_bbx_gt.txt": widerRows, "WIDER_val/images/0--Fair/a.jpg": picture, "WIDER_val/images/0--Fair/b.jpg": picture},
			"0--Fair/a.jpg face" + box + " face{60 5 20 20}+ignore; 0--Fair/b.jpg",
		},
		{"wider-face", files{"wider_face_split/wider_face_mine_bbx_gt.txt": "no_label/a.jpg\n1\n10 20 30 15 - - - 0 - - cat\n", "WIDER_mine/images/no_label/a.jpg": picture}, "no_label/a.jpg" + cat},
		{"createml", photo.with(files{"l.json": createMLCat}), "a.jpg" + cat},
		{"via", photo.with(files{"l.json": viaCat}), "a.jpg" + cat},
		{"via", photo.with(files{"l.json": `{"_via_settings": {}, "_via_img_metadata": ` + viaCat + "}"}), "a.jpg" + cat},
		{"via", photo.with(files{"l.json": viaOldCat}), "a.jpg" + cat},
		{"via", photo.with(files{"l.csv": viaTableCat}), "a.jpg" + cat},
		{"huggingface", photo.with(files{"metadata.jsonl": hubCat}), "a.jpg" + cat},
		{"huggingface", photo.with(files{"metadata.jsonl": hubListCat}), "a.jpg" + cat},
		{"datumaro", files{"annotations/default.json": datumaroCat, "images/default/a.jpg": picture}, "a.jpg" + cat},
	} {
		t.Run(c.format, func(t *testing.T) {
			d := c.set.open(t, Options{})
			if wantSet(t, d, c.want); d.Format != c.format {
				t.Errorf("read as %s", d.Format)
			}
		})
	}
}

func TestInstanceMasksGiveABoxForEachValue(t *testing.T) {
	d := files{"Images/a.jpg": picture, "CatMasks/a_mask.png": maskFile(image.Rect(10, 20, 40, 35), image.Rect(40, 5, 45, 30))}.open(t, Options{})
	wantSet(t, d, "a.jpg Cat{10 20 30 15} Cat{40 5 5 25}", `called "Cat"`)
}

func TestBrokenListsOfBenchmarksAreRefusedByLine(t *testing.T) {
	for want, set := range map[string]files{
		"l.txt:1: a.jpg lacks 1 of the faces":  {"l.txt": "a.jpg\n2\n10 20 30 15\n"},
		"gt.txt:2: class 40 has no name":       {"gt/gt.txt": "1,7,11,21,30,15,1,1,1\n1,7,11,21,30,15,1,40,1\n"},
		"a.txt:2: the line has 2 values":       {"a.txt": kittiCat + "cat 1 2\n"},
		"fractions may be corners or a centre": {"metadata.jsonl": strings.Replace(hubCat, "10, 20, 30, 15", "0.1, 0.2, 0.3, 0.4", 1)},
	} {
		wantError(t, photo.with(set).write(t), Options{}, want)
	}
}

func FuzzKITTI(f *testing.F) { fuzzReader(f, formats.ReadKITTI, kittiCat+kittiRegion) }

func FuzzMOT(f *testing.F) { fuzzReader(f, formats.ReadMOT, motRows) }

func FuzzVisDrone(f *testing.F) {
	fuzzReader(f, either(formats.ReadVisDrone, formats.ReadVisDroneVideo), droneRows, "1,3,10,20,30,15,1,4,0,0\n")
}

func FuzzWIDER(f *testing.F) {
	fuzzReader(f, formats.ReadWIDER, widerRows, "# a.jpg\n10 20 30 15 -1 - cat\n")
}

func FuzzCreateML(f *testing.F) { fuzzReader(f, fromText(formats.ReadCreateML), createMLCat) }

func FuzzVIA(f *testing.F) {
	fuzzReader(f, either(fromText(formats.ReadVIA), formats.ReadVIATable), viaCat, viaOldCat, viaTableCat)
}

func FuzzHuggingFace(f *testing.F) { fuzzReader(f, formats.ReadHuggingFace, hubCat, hubListCat) }

// FuzzDatumaro also reaches the reader of COCO's run-length masks.
func FuzzDatumaro(f *testing.F) {
	mask := func(counts string) string {
		return `{"items": [{"id": "a", "annotations": [{"type": "mask", "rle": {"size": [60, 100], "counts": ` + counts + `}}]}]}`
	}
	fuzzReader(f, fromText(formats.ReadDatumaro), datumaroCat, mask(`[620, 15, 45, 15]`), mask(`"\\c0?]10"`))
}

func FuzzImageLabelsAndPredictions(f *testing.F) {
	fuzzReader(f, either(func(file string, text []byte) (*formats.Sheet, error) {
		s := &formats.Sheet{Records: []formats.Record{{Ref: "a", Labels: []formats.Label{{Class: "cat"}}}}}
		return s, s.AddImageLabels(file, text)
	}, func(file string, text []byte) (*formats.Sheet, error) {
		r := formats.Record{Fractions: true}
		err := new(formats.YOLOConfig).ReadPredictions(file, text, func(l formats.Label, _ float64) error {
			r.Labels = append(r.Labels, l)
			return nil
		})
		return &formats.Sheet{Records: []formats.Record{r}}, err
	}), imageLabels, "0 0.5 0.5 0.2 0.2 0.9\n1 0.1 0.1 0.5 0.1 0.5 0.5 0.8\n")
}

func FuzzInstanceMask(f *testing.F) {
	f.Add([]byte(maskFile(image.Rect(10, 20, 40, 35))))
	file := filepath.Join(f.TempDir(), "mask.png")
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(file, data, 0o666); err != nil {
			t.Fatal(err)
		}
		boxes, size, err := formats.ReadMask(file)
		if err != nil && !strings.HasPrefix(err.Error(), file) {
			t.Fatalf("%q does not name the file", err)
		}
		for _, b := range boxes {
			if b.Area() == 0 || b.X+b.W > float64(size.X) || b.Y+b.H > float64(size.Y) {
				t.Fatalf("got %v in a mask of %v", b, size)
			}
		}
	})
}

// either gives the text to both readers, and returns the first sheet, or else an error.
func either(a, b func(string, []byte) (*formats.Sheet, error)) func(string, []byte) (*formats.Sheet, error) {
	return func(file string, text []byte) (*formats.Sheet, error) {
		second, secondErr := b(file, text)
		if first, err := a(file, text); err == nil || secondErr != nil {
			return first, err
		}
		return second, nil
	}
}

func TestRowsOfNumbersAsASpreadsheetSavesThem(t *testing.T) {
	for _, rows := range []string{"10;20;30;15,0;1;4;0;0\n;;;\n", "sep=,\nleft,top\n\"10\",\"20\",30.0,15,1,4,0,0,\n", "10\t20\t30\t15\t1\t4\t0\t0\n"} {
		wantSet(t, files{"annotations/a.txt": rows, "images/a.jpg": picture}.open(t, Options{}), "a.jpg car{10 20 30 15}")
	}
	wantError(t, files{"gt/gt.txt": "1,7,11,21,30,15,1,1,1\n1,7,,21,30,15,1,1,1\n"}.write(t), Options{}, "gt.txt:2: a coordinate is null or empty")
}
