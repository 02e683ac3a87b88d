package dataset

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/proptest"
	"github.com/hierdet/hdet/internal/textfile"
)

// convert writes d, whose pictures are in images, and reads it again.
func convert(t rapid.TB, d *Dataset, format, dir, images string) (back *Dataset, losses []string) {
	var err error
	if format == "coco" {
		var text bytes.Buffer
		if losses, err = d.WriteCOCO(&text); err == nil {
			err = writeFile(filepath.Join(dir, "labels.json"), text.Bytes())
		}
	} else {
		losses, err = d.Write(context.Background(), dir, WriteOptions{Format: format})
		images = ""
	}
	if err == nil {
		back, err = Open(context.Background(), dir, Options{Images: images})
	}
	if err != nil {
		t.Fatal(err)
	}
	return back, losses
}

func TestConvertingThenReadingGivesTheSameBoxes(t *testing.T) {
	names := []string{"a.jpg", "b c.png", "sub/é.1.jpg"}
	images, scratch := files{names[0]: picture, names[1]: picture, names[2]: picture}.write(t), filepath.Join(t.TempDir(), "out")
	proptest.Check(t, func(t *rapid.T) {
		d := &Dataset{Classes: rapid.Permutation([]string{"<b>", "=1+1", "../x", "no", "007", `a: "b", #c & ü`}).Draw(t, "classes")}
		for _, name := range names[:rapid.IntRange(1, 3).Draw(t, "pictures")] {
			it := Item{Name: name, Path: filepath.Join(images, name), Width: 100, Height: 60}
			for range rapid.IntRange(0, 3).Draw(t, "boxes") {
				x, y := rapid.Float64Range(0, 97).Draw(t, "x"), rapid.Float64Range(0, 57).Draw(t, "y")
				it.Objects = append(it.Objects, Object{
					Class: rapid.IntRange(0, 5).Draw(t, "class"), Ignore: rapid.Bool().Draw(t, "ignore"), Truncated: rapid.Bool().Draw(t, "truncated"),
					Box: imaging.Box{X: x, Y: y, W: rapid.Float64Range(1.01, 100-x).Draw(t, "w"), H: rapid.Float64Range(1.01, 60-y).Draw(t, "h")},
				})
			}
			d.Items = append(d.Items, it)
		}
		format := rapid.SampledFrom([]string{"coco", "voc", "yolo"}).Draw(t, "format")
		if err := os.RemoveAll(scratch); err != nil {
			t.Fatal(err)
		}
		back, _ := convert(t, d, format, scratch, images)
		if slices.ContainsFunc(back.Problems, func(p Problem) bool { return !strings.HasPrefix(p.Action, "too small") }) || !slices.EqualFunc(d.Items, back.Items, func(a, b Item) bool {
			return a.Name == b.Name && !b.Unlabelled && slices.EqualFunc(a.Objects, b.Objects, func(x, y Object) bool {
				return d.Classes[x.Class] == back.Classes[y.Class] && edgeGap(x.Box, y.Box) < 1e-5 &&
					(format == "yolo" || x.Ignore == y.Ignore && x.Truncated == y.Truncated)
			})
		}) {
			t.Fatalf("wrote %s\nread  %s, with %v", summary(d), summary(back), back.Problems)
		}
	})
}

func TestWhatAFormatCannotHoldIsSaid(t *testing.T) {
	d := oneAnnotation(`"bbox": [10, 20, 30, 15], "iscrowd": 1`).open(t, Options{})
	d.Items = append(d.Items, Item{Name: "../../b.jpg", Path: d.Items[0].Path, Width: 100, Height: 60, Unlabelled: true})
	for format, want := range map[string][2]string{
		"coco": {"a.jpg" + cat + "+ignore+crowd", "1 picture left out"},
		"voc":  {"a.jpg" + cat + "+ignore; b.jpg unlabelled", "1 box written as difficult"},
		"yolo": {"a.jpg", "1 box left out; YOLO would take an unlabelled picture for background: 1 picture left out"},
	} {
		back, losses := convert(t, d, format, t.TempDir(), d.Path)
		if summary(back) != want[0] || len(losses) != 1+strings.Count(want[1], ";") || !strings.HasSuffix(strings.Join(losses, "; "), want[1]) {
			t.Errorf("%s: got %s with %q", format, summary(back), losses)
		}
	}
}

func TestSplitsSurviveConversion(t *testing.T) {
	root := files{"train/1.jpg": picture, "train/l.json": coco("1.jpg"), "test/1.jpg": picture, "test/2.jpg": picture, "test/l.json": coco("1.jpg", "2.jpg")}.write(t)
	splits := []*Dataset{mustOpen(t, root, Options{Split: "train"}), mustOpen(t, root, Options{Split: "test"})}
	for _, format := range []string{"voc", "yolo"} {
		dir := t.TempDir()
		if _, err := mustOpen(t, root, Options{}).Write(t.Context(), dir, WriteOptions{Format: format, Splits: splits}); err != nil {
			t.Fatal(err)
		}
		wantSet(t, mustOpen(t, dir, Options{Split: "train"}), "train/1.jpg"+cat)
		wantSet(t, mustOpen(t, dir, Options{Split: "test"}), "test/1.jpg"+cat+"; 2.jpg"+cat)
	}
}

func twoPictures() *Dataset {
	return &Dataset{
		Format: "coco", Classes: []string{"cat", "dog"}, ClassIDs: []ID{"1", "2"}, Items: []Item{{Name: "x/a.jpg", ID: "1"}, {Name: "b.jpg", ID: "2"}},
		renames: map[string]string{"pup": "dog", "ant": ""},
	}
}

func resultsOf(d *Dataset, text string, opts ResultOptions) (*Results, error) {
	j, err := textfile.NewJSON("r.json", []byte(text))
	if err != nil {
		return nil, err
	}
	return d.readResults("r.json", j, opts)
}

const firstResult = `{"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4], "score": 0.5`

func TestResultsAreJoinedByNameWhereTheyHaveOne(t *testing.T) {
	whole := func(file, class string) string {
		return cocoOf(`{"id": 1, "file_name": "`+file+`"}, {"id": 5, "file_name": "idle.jpg"}`, `{"id": 1, "name": "`+class+`"}`, firstResult+"}")
	}
	const first, second = "[[{cat 0.5 {1 2 3 4}}] []]", "[[] [{dog 0.5 {1 2 3 4}}]]"
	for text, want := range map[string]string{
		"[]":                     "[[] []]",
		"[" + firstResult + "}]": first,
		"[" + firstResult + `, "file_name": "b.jpg", "category_name": "dog"}]`:      second,
		`[{"image_id": "b", "category_id": 2, "bbox": [1, 2, 3, 4], "score": 0.5}]`: second,
		whole(`C:\\all\\B.JPG`, "dog"):                                              second,
		whole("b.jpg", "pup"):                                                       second,
		whole("a.jpg", "cat"):                                                       first,
		whole("b.jpg", "ant"):                                                       "[[] []]",
		whole("y/a.jpg", "cat"):                                                     `r.json:3: the picture "y/a.jpg" is not in the data set`,
		whole("b.jpg", "emu"):                                                       `r.json:3: the class "emu" is not in the data set`,
		`[{"image_id": 3, "category_id": 1, "bbox": [1, 2, 3, 4], "score": 1}]`:     "r.json:1: the image_id 3 is not in the data set",
		`[{"image_id": 1, "category_id": 0, "bbox": [1, 2, 3, 4], "score": 1}]`:     "r.json:1: the category_id 0 is not in the data set",
		coco("b.jpg"):        `r.json:3: a detection has no "score"`,
		`{"image": "a.jpg"}`: "r.json: not COCO results",
	} {
		results, err := resultsOf(twoPictures(), text, ResultOptions{})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(results.Found)
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", text, got, want)
		}
		if errors.Is(err, ErrNotInSet) {
			if results, err := resultsOf(twoPictures(), text, ResultOptions{SkipUnknown: true}); err != nil || results.Skipped != 1 {
				t.Errorf("skipping gave %+v, %v", results, err)
			}
		}
	}
}

func TestDetectionsComeBackFromBothCOCOForms(t *testing.T) {
	d, found := twoPictures(), [][]Detection{nil, {{"dog", 1.0 / 3, imaging.Box{X: 0.1, Y: 2, W: 3, H: 4}}, {"emu", 1, imaging.Box{W: 1, H: 1}}}}
	var list, whole strings.Builder
	_, err := d.WithDetections(found).WriteCOCO(&whole)
	if err = errors.Join(err, d.WriteResults(&list, found)); err != nil || !strings.Contains(whole.String(), `{"id":3,"name":"emu"`) {
		t.Fatal(whole.String(), err)
	}
	for _, text := range []string{list.String(), whole.String()} {
		if back, err := resultsOf(d, text, ResultOptions{SkipUnknown: true}); err != nil || !slices.Equal(back.Found[1], found[1][:1]) {
			t.Errorf("%s gave %+v, %v", text, back, err)
		}
	}
}

func FuzzResults(f *testing.F) {
	f.Add("[" + firstResult + `, "file_name": "a.jpg", "category_name": "pup"}]`)
	f.Add(cocoOf(`{"id": 1, "file_name": "b"}`, `{"id": 1, "name": "cat"}`, firstResult+"}"))
	f.Fuzz(func(t *testing.T, text string) {
		results, err := resultsOf(twoPictures(), text, ResultOptions{SkipUnknown: len(text)%2 == 0})
		if err != nil && !strings.HasPrefix(err.Error(), "r.json:") || err == nil && len(results.Found) != 2 {
			t.Fatalf("got %+v, %v", results, err)
		}
	})
}

func TestWritingTellsOfEachItemAndLeavesNothingIfItIsStopped(t *testing.T) {
	images := files{"a.jpg": picture, "b.jpg": picture, "c.jpg": picture}.write(t)
	d, dir := &Dataset{}, filepath.Join(t.TempDir(), "out")
	for _, name := range []string{"a.jpg", "b.jpg", "c.jpg"} {
		d.Items = append(d.Items, Item{Name: name, Path: filepath.Join(images, name)})
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var told []int
	_, err := d.Write(ctx, dir, WriteOptions{Format: "voc", Jobs: 1, Progress: func(done, total int) {
		if told = append(told, done, total); done == 1 {
			stop()
		}
	}})
	if left, _ := os.ReadDir(filepath.Dir(dir)); !errors.Is(err, context.Canceled) || len(left) > 0 || !slices.Equal(told, []int{0, 3, 1, 3}) {
		t.Errorf("got %v after the progress %v, and %v is left", err, told, left)
	}
}
