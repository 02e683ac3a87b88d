package dataset

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/hierdet/hdet/dataset/internal/formats"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/matfile"
	"github.com/hierdet/hdet/internal/matfile/mattest"
)

const yoloCat = "0 0.25 0.4583333333 0.3 0.25\n"

func cvat(shapes string) string {
	return "<annotations><version>1.1</version>\n<image id='0' name='a.jpg' width='100' height='60'>\n" + shapes + "</image></annotations>\n"
}

func labelme(shapes string) string {
	return `{"version": "5.2", "shapes": [` + "\n" + shapes + `], "imagePath": "..\\x\\a.jpg", "imageData": null, "imageHeight": 60, "imageWidth": 100}`
}

func studio(results string) string {
	return `[{"id": 1, "annotations": [{"result": [` + "\n" + results + `]}], "data": {"image": "/data/upload/1/0a1b2c3d-a.jpg"}}]`
}

func studioBox(value string) string {
	return `{"type": "rectanglelabels", "original_width": 100, "original_height": 60, "value": {"rectanglelabels": ["cat"], ` + value + `}}`
}

// oneCat is the same box in each format.
var oneCat = map[string]files{
	"coco":         {"A.JSON": coco("a.jpg")},
	"voc":          {"a.xml": voc("a.jpg")},
	"imglab":       {"l.xml": imglabCat},
	"labelme-xml":  {"a.xml": annotation(labelMeCat)},
	"yolo":         {"a.txt": "\n" + yoloCat + "\n", "classes.txt": "cat\n\n"},
	"cvat":         {"annotations.xml": cvat(`<box label="cat" occluded="0" xtl="10" ytl="20" xbr="40" ybr="35"/>`)},
	"labelme-json": {"a.json": labelme(`{"label": "cat", "points": [[40, 35], [10, 20]], "shape_type": "rectangle"}`)},
	"label-studio": {"l.json": studio(studioBox(`"x": 10, "y": 33.333333333, "width": 30, "height": 25`))},
	"open-images":  {"l.csv": "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsOccluded\na,xclick,cat,1,0.1,0.4,0.333333333,0.583333333,-1\n"},
	"csv":          {"l.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,100,60,cat,10,20,40,35\n"},
}

// with returns the files and some more.
func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

var photo = files{"a.jpg": picture}

func TestAllFormatsGiveOneBoxHoweverTheirTextIsSaved(t *testing.T) {
	junk := files{"._a.xml": "\x00\x05", "._a.jpg": "", ".DS_Store": "", "Thumbs.db": "", "__MACOSX/b.xml": imglabCat}
	for form, save := range map[string]func(string) string{
		"plain": func(text string) string { return text },
		"BOM":   func(text string) string { return "\ufeff" + text },
		"UTF-16": func(text string) string {
			wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+text)))
			return string(wide)
		},
		"Latin-1":    strings.NewReplacer("é", "\xe9").Replace,
		"decomposed": strings.NewReplacer("é", "e\u0301").Replace,
		"DOS":        func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n\r\n") + "\x1a" },
	} {
		for format, set := range oneCat {
			saved := photo.with(junk)
			for name, text := range set {
				saved[name] = save(strings.ReplaceAll(strings.ReplaceAll(text, "cat", " café & bar "), " café & bar egor", "categor"))
			}
			t.Run(format+"/"+form, func(t *testing.T) {
				d := saved.open(t, Options{})
				if d.Items[0].Name = "a.jpg"; d.Format != format {
					t.Errorf("read as %s", d.Format)
				}
				wantSet(t, d, "a.jpg café & bar{10 20 30 15}")
			})
		}
	}
}

// wantCases opens a file made of each text beside a.jpg. It expects the objects and the
// problems that are given, or else the error that follows a "!".
func wantCases(t *testing.T, set func(text string) files, cases map[string][]string) {
	t.Helper()
	for text, want := range cases {
		root := photo.with(set(text)).write(t)
		if message, fails := strings.CutPrefix(want[0], "!"); fails {
			wantError(t, root, Options{}, message)
			continue
		}
		d := mustOpen(t, root, Options{})
		d.Items[0].Name = ""
		wantSet(t, d, want[0], want[1:]...)
	}
}

func TestYOLOIsDecidedLineByLine(t *testing.T) {
	const box = " cat{10 15 30 30}"
	wantCases(t, func(text string) files { return files{"a.txt": text, "obj.names": "cat\ndog\n"} }, map[string][]string{
		"0 .25 .5 .3 .5\n\n1 .1 .25 .4 .25 .2 .75": {box + " dog{10 15 30 30}"},
		"0,0.25,0.5,0.3,0.5":                       {box},
		"0, 0.25, 0.5, 0.3, 0.5":                   {box},
		"0;0,25;0,5;0,3;0,5":                       {box},
		"0.0\t0,25\t0,5\t0,3\t0,5\t0,9":            {box},
		"0 25 30 30 30":                            {"!a.txt:1: 25 looks like pixels"},
		"0 .25 .5 .3 .5\n2 .25 .5 .3 .5":           {"!a.txt:2: class 2 has no name"},
		"0 .25 .5 .3 .5\n0 nan .5 .3 .5":           {"!a.txt:2: \"nan\" is not a finite"},
		"0 .25 .5 .3 .5\n0 .5 .3":                  {"!neither a box nor a polygon"},
	})
}

func TestLayoutsOfYOLO(t *testing.T) {
	for name, set := range map[string]files{
		"Roboflow": {
			"data.yaml":           "train: ../train/images\nval: ../valid/images\ntest: ../test/images\nnc: 2\nnames: ['cat', 'no']\n",
			"README.roboflow.txt": "100 images", "train/images/a.jpg": picture, "train/labels/a.txt": yoloCat, "valid/images/b.jpg": picture, "valid/labels/b.txt": "",
		},
		"Ultralytics": {
			"pets.yaml":        "path: C:\\sets\\pets\ntrain: images/fit\nval: images/check\nnames:\n  1: dog\n  0: cat\n",
			"images/fit/a.jpg": picture, "labels/fit/a.txt": yoloCat, "images/check/b.jpg": picture, "labels/check/b.txt": "",
		},
		"Darknet": {
			"obj.names": "cat\n", "train.txt": "data/obj/a.jpg\n", "valid.txt": "data/obj/b.jpg\n", "obj/a.jpg": picture, "obj/a.txt": yoloCat, "obj/b.jpg": picture, "obj/b.txt": "",
		},
		"another order in each split": {
			"train/classes.txt": "cat\ndog\n", "train/a.jpg": picture, "train/a.txt": yoloCat, "val/classes.txt": "dog\ncat\n", "val/b.jpg": picture, "val/b.txt": "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := set.write(t)
			for prefer, want := range map[string]string{"train": "a.jpg" + cat, "test": "b.jpg"} {
				d := mustOpen(t, root, Options{Prefer: prefer})
				d.Items[0].Name = filepath.Base(d.Items[0].Name)
				wantSet(t, d, want)
			}
		})
	}
	two := files{"x/classes.txt": "cat\ndog\n", "x/a.jpg": picture, "x/a.txt": yoloCat, "y/classes.txt": "dog\ncat\n", "y/a.jpg": picture, "y/a.txt": "1" + yoloCat[1:]}
	wantSet(t, two.open(t, Options{}), "x/a.jpg"+cat+"; y/a.jpg"+cat)
}

func TestAnEmptyLabelFileIsBackgroundAndAMissingOneIsNot(t *testing.T) {
	set := photo.with(oneCat["yolo"]).with(files{"b.jpg": picture, "b.txt": "", "c.jpg": picture})
	wantSet(t, set.open(t, Options{}), "a.jpg"+cat+"; b.jpg; c.jpg unlabelled", "c.jpg has no labels")
	wantSet(t, set.open(t, Options{UnlabelledIsBackground: true}), "a.jpg"+cat+"; b.jpg; c.jpg")
}

func TestCVATShapes(t *testing.T) {
	wantCases(t, func(text string) files { return files{"l.xml": cvat(text)} }, map[string][]string{
		`<box label="cat" xtl="10" ytl="20" xbr="40" ybr="30" rotation="90" occluded="1"/>`:                      {" cat{20 10 10 30}+truncated"},
		`<polygon label="cat" points="10,35;25,20;40,30"><attribute name="difficult">true</attribute></polygon>`: {cat + "+ignore"},
		`<ellipse label="cat" cx="25" cy="27.5" rx="15" ry="7.5"/><tag label="indoor"/>`:                         {cat},
		`<mask label="cat" rle="1, 2" left="10" top="20" width="30" height="15"/>`:                               {cat},
		`<points label="cat" points="1,2"/>`:                                                                     {"", "l.xml:3: <points>"},
		`<polygon label="cat" points="1,5,2;3,4"/>`:                                                              {"!l.xml:3: \"1,5,2\" is not a point"},
	})
	track := `<annotations><track label="cat"><box frame="3" outside="0" xtl="10" ytl="20" xbr="40" ybr="35"/><box frame="4" outside="1"/></track></annotations>`
	wantSet(t, files{"l.xml": track, "images/frame_000003.PNG": picture}.open(t, Options{}), "frame_000003.PNG"+cat)
}

func TestLabelmeShapes(t *testing.T) {
	wantCases(t, func(text string) files { return files{"a.json": labelme(text)} }, map[string][]string{
		``: {""},
		`{"label": "cat", "points": [[30, 30], [33, 34]], "shape_type": "circle", "flags": {"difficult": true}}`:                                     {" cat{25 25 10 10}+ignore"},
		`{"label": "cat", "points": [[10, 20], [11, 22], [12, 20]], "group_id": 1}, {"label": "cat", "points": [[40, 35], [39, 34]], "group_id": 1}`: {cat},
		`{"label": "cat", "points": [[1, 2], [3, 4]], "shape_type": "line"}`:                                                                         {"", "a.json:2: a line"},
		`{"label": "cat", "points": [[1, 2, 3]]}`:                                                                                                    {"!a.json:2: a point has 3 numbers"},
	})
}

func TestLabelStudioTurnsInPixels(t *testing.T) {
	wantCases(t, func(text string) files { return files{"l.json": text} }, map[string][]string{
		// 30 x 15 pixels, turned clockwise about its first corner at (50, 15).
		studio(studioBox(`"x": 50, "y": 25, "width": 30, "height": 25, "rotation": 90`)):                                                    {" cat{35 15 15 30}"},
		studio(`{"type": "polygonlabels", "value": {"points": [[10, 25], [40, 75]], "polygonlabels": ["cat"]}}`):                            {" cat{10 15 30 30}"},
		`[{"image": "/data/local-files/?d=x/a.jpg", "label": [{"x": 10, "y": 25, "width": 30, "height": 50, "rectanglelabels": ["cat"]}]}]`: {" cat{10 15 30 30}"},
		`[{"data": {"image": "a.jpg"}, "annotations": [{"was_cancelled": true, "result": []}]}]`:                                            {" unlabelled", "has no labels"},
		studio(`{"value": {"x": 1, "y": 1, "width": 5, "height": 5, "rotation": 9}}`):                                                       {"!a rotated region needs"},
	})
}

func TestTablesAsSpreadsheetsSaveThem(t *testing.T) {
	const header = "filename,class,xmin,ymin,xmax,ymax\n"
	wantCases(t, func(text string) files { return files{"l.csv": text} }, map[string][]string{
		"Cats of 2024;;\n\nFile Name;Label;X min;Y min;X max;Y max\n;;;\na.jpg;cat;10,5;20;40;35\n": {" cat{10.5 20 29.5 15}"},
		"sep=\t\nimage\tlabel\tleft\ttop\twidth\theight\na.jpg\tcat\t10\t20\t30\t15\n":              {cat},
		"a.jpg,10,20,40,35,cat\n":                                {cat},
		header + "a.jpg,cat,40,35,10,20\n" + header:              {cat},
		header + "a.jpg,cat,10,20,40,35\na.jpg,Cat.,10,20,40,35": {cat + " Cat.{10 20 30 15}", `"Cat." and "cat" may be one`},
		"filename,class,xmin,ymin\na.jpg,cat,1,2\n":              {"!l.csv lacks a header such as"},
		header + "a.jpg,,,,,\n":                                  {""},
		header + "a.jpg,cat,0.1,0.25,0.4,0.75\n":                 {" cat{10 15 30 30}", "read as fractions"},
		header + "a.jpg,cat,10,5,20,40,35\n":                     {"!l.csv:2: the row has 7 cells"},
		header + "a.jpg,cat,\"1,234\",20,40,35\n":                {`!l.csv:2: column 3: "1,234" could be`},
		header + "a.jpg,\"cat,1,2,3,4\na.jpg,b,1,2,3,4\n":        {"!l.csv:2: a quotation mark is never closed"},
	})
	images := files{
		"test-annotations-bbox.csv": "ImageID,LabelName,XMin,XMax,YMin,YMax,IsGroupOf\na,/m/01,\"0,1\",0.4,0.25,0.75,1\n",
		"class-descriptions.csv":    "/m/01,Cat\n", "test/a.jpg": picture,
	}
	wantSet(t, images.open(t, Options{Split: "test"}), "a.jpg Cat{10 15 30 30}+ignore+crowd")
}

func sun09File(compressed bool) []byte {
	entry := func(file, name string) mattest.Array {
		polygon := mattest.Record{}.With("x", mattest.Numbers(10, 40, 25)).With("y", mattest.Numbers(20, 20, 35))
		object := mattest.Record{}.With("name", mattest.Text(name)).With("polygon", mattest.Struct(polygon))
		a := mattest.Record{}.With("filename", mattest.Text(file)).With("folder", mattest.Text("static_sun09_database")).With("object", mattest.Struct(object))
		return mattest.Struct(mattest.Record{}.With("annotation", mattest.Struct(a)))
	}
	return mattest.File(mattest.Record{}.With("Dtraining", entry("a.jpg", "cat")).With("Dtest", entry("b.jpg", "cat occluded")), compressed)
}

func TestSUNsLayouts(t *testing.T) {
	for name, set := range map[string]files{
		"SUN09": {
			"dataset/sun09_groundTruth.mat": string(sun09File(true)), "Annotations/static_sun09_database/a.xml": annotation(""),
			"Images/static_sun09_database/a.jpg": picture, "Images/static_sun09_database/b.jpg": picture, "Images/out_of_context/a.jpg": "",
		},
		"SUN2012 in PASCAL form": {
			"JPEGImages/a.jpg": picture, "Annotations/a.xml": voc("a.jpg"), "ImageSets/Main/train.txt": "a\n",
			"JPEGImages/b.jpg": picture, "Annotations/b.xml": strings.Replace(voc("b.jpg"), "</name>", "</name><truncated>1</truncated>", 1), "ImageSets/Main/test.txt": "b\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := set.write(t)
			wantSet(t, mustOpen(t, "sun", Options{Root: root, Prefer: "train"}), "a.jpg"+cat)
			wantSet(t, mustOpen(t, "sun", Options{Root: root, Prefer: "test"}), "b.jpg"+cat+"+truncated")
		})
	}
	sun2012 := files{
		"Images/a/abbey/outdoor/sun_a.jpg": picture, "Annotations/a/abbey/outdoor/sun_a.xml": annotation(labelMeCat),
		"Images/misc/b.jpg": picture, "Annotations/misc/b.xml": annotation(labelMeCat + "<imagesize><nrows>60</nrows><ncols>100</ncols></imagesize>" + labelMeCat),
	}
	wantSet(t, sun2012.open(t, Options{}), "a/abbey/outdoor/sun_a.jpg"+cat+"; misc/b.jpg"+cat+cat)
}

func TestRenamingMergesAndRemoves(t *testing.T) {
	root := files{"names.csv": "Our classes\r\nfrom;to\r\ncat;pet\r\n dog ;pet\r\nant;\r\nemu;bird\r\n"}.write(t)
	renames, err := ReadRenames(filepath.Join(root, "names.csv"))
	if err != nil {
		t.Fatal(err)
	}
	d := photo.with(files{"a.txt": yoloCat + "1" + yoloCat[1:] + "2" + yoloCat[1:], "classes.txt": "cat\ndog\nant\n"}).open(t, Options{Rename: renames})
	if wantSet(t, d, "a.jpg pet{10 20 30 15} pet{10 20 30 15}", `no class is named "emu"`); len(d.Classes) != 1 {
		t.Errorf("got the classes %q", d.Classes)
	}
	if got, err := formats.ParseRenames("f", []byte("To,note,From\npet,,cat\n")); err != nil || len(got) != 1 || got["cat"] != "pet" {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := formats.ParseRenames("f", []byte("a,b\na,c\n")); err == nil || !strings.Contains(err.Error(), `f:2: "a" is renamed both`) {
		t.Errorf("got %v", err)
	}
}

// edgeGap returns how far apart two boxes' edges are at most.
func edgeGap(a, b imaging.Box) float64 {
	return max(math.Abs(a.X-b.X), math.Abs(a.Y-b.Y), math.Abs(a.X+a.W-b.X-b.W), math.Abs(a.Y+a.H-b.Y-b.H))
}

func TestSevenRealLabellingsAgree(t *testing.T) {
	root := realData(t, "formats")
	want := mustOpen(t, filepath.Join(root, "coco-1"), Options{})
	for labelling, slack := range map[string]float64{"coco-1": 0, "coco-2": 0, "cvat": 0, "labelme": 0, "openimages": 1e-6, "yolo": 1e-3, "voc": 1} {
		got, boxes, worst := mustOpen(t, filepath.Join(root, labelling), Options{}), 0, 0.0
		for _, it := range got.Items {
			other := want.Items[slices.IndexFunc(want.Items, func(o Item) bool { return o.Path == it.Path })]
			free := slices.Clone(other.Objects)
			for _, o := range it.Objects {
				at := slices.IndexFunc(free, func(w Object) bool {
					return want.Classes[w.Class] == got.Classes[o.Class] && edgeGap(w.Box, o.Box) <= slack
				})
				if at < 0 {
					t.Fatalf("%s: %s has a %s at %v that is not in %v", labelling, it.Name, got.Classes[o.Class], o.Box, free)
				}
				boxes, worst, free = boxes+1, max(worst, edgeGap(free[at].Box, o.Box)), slices.Delete(free, at, at+1)
			}
		}
		report := fmt.Sprintf("%s: %d pictures, %d boxes, edges within %.2g pixels, problems %v", labelling, len(got.Items), boxes, worst, got.Problems)
		if t.Log(report); len(got.Items) != 100 || boxes != 273 {
			t.Fail()
		}
	}
}

func FuzzCVAT(f *testing.F) {
	fuzzReader(f, formats.ReadCVAT, oneCat["cvat"]["annotations.xml"], cvat(`<polygon label="a" points="1,2;3,4"/><ellipse cx="1" cy="2" rx="3" ry="4" rotation="5"/>`),
		`<annotations><track label="cat"><mask frame="3" left="1" top="2" width="4" height="3"><attribute name="ignore">1</attribute></mask></track></annotations>`)
}

func FuzzLabelmeJSON(f *testing.F) {
	fuzzReader(f, formats.ReadLabelmeJSON, oneCat["labelme-json"]["a.json"], labelme(`{"points": [[1, 2], [3, 4]], "group_id": 1}, {"points": [[1, 2], [3, 4]], "shape_type": "circle"}`))
}

func FuzzLabelStudio(f *testing.F) {
	fuzzReader(f, fromText(formats.ReadLabelStudio), studio(studioBox(`"x": 50, "y": 25, "width": 30, "height": 25, "rotation": 90`)),
		`[{"image": "a.jpg", "label": [{"points": [[1, 2], [3, 4]]}, {"x": 1, "y": 2, "radiusX": 3, "radiusY": 4}]}]`)
}

func FuzzYOLO(f *testing.F) {
	fuzzReader(f, new(formats.YOLOConfig).Read, yoloCat, "1;0,1;0,2;0,3;0,4;0,5;0,6\n# note")
}

func FuzzTable(f *testing.F) {
	fuzzReader(f, formats.ReadTable, oneCat["csv"]["l.csv"], oneCat["open-images"]["l.csv"], "title\na.jpg;cat;1,5;2;3;4\n")
}

func FuzzSUN09(f *testing.F) {
	fuzzBytes(f, func(file string, data []byte) (*formats.Sheet, error) {
		variables, err := matfile.Parse(data)
		if err != nil {
			return nil, formats.Flaw(file, 0, "%w", err)
		}
		return formats.SUN09Sheet(file, variables)
	}, string(sun09File(false)), string(sun09File(true)))
}

func FuzzYOLOConfig(f *testing.F) {
	f.Add("train: [a, b]\nval: &v c\ntest: *v\nnames:\n  0: cat\n  2: 'no'\n")
	f.Add("names: [a, b]\nkpt_shape: [17, 3]\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string, []byte) (*formats.YOLOConfig, error){formats.ParseNames, formats.ParseDataYAML} {
			c, err := parse("config", []byte(text))
			if err != nil && !strings.HasPrefix(err.Error(), "config:") || err == nil && slices.Contains(slices.Collect(maps.Values(c.Names)), "") {
				t.Fatalf("got %+v, %v", c, err)
			}
		}
	})
}

func FuzzRenames(f *testing.F) {
	f.Add("from,to\n\"a, b\",c\nd,\n")
	f.Fuzz(func(t *testing.T, text string) {
		renames, err := formats.ParseRenames("table", []byte(text))
		if _, unnamed := renames[""]; err != nil && !strings.HasPrefix(err.Error(), "table:") || unnamed {
			t.Fatalf("got %q, %v", renames, err)
		}
	})
}
