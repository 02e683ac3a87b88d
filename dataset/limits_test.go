package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset/internal/arrays"
	"github.com/hierdet/hdet/dataset/internal/formats"
)

// benchmarks/limits times such refusals under a memory cap.
func TestEachLimitIsNamed(t *testing.T) {
	deep := strings.Repeat("[", 201) + strings.Repeat("]", 201)
	var names, rows strings.Builder
	for i := range formats.MaxClasses + 1 {
		fmt.Fprintf(&names, "c%d\n", i)
		fmt.Fprintf(&rows, "a.jpg,c%d,1,2,30,40\n", i)
	}
	for _, c := range []struct {
		set  files
		want string
	}{
		{files{"l.json": `{"annotations": [], "info": ` + deep + "}"}, "l.json:1: nesting is over the limit of 200"},
		{files{"a.xml": annotation(strings.Repeat("<a>", 201))}, "a.xml:2: nesting is over the limit of 200"},
		{files{"a.txt": yoloCat, "data.yaml": "names: [cat]\nmore: " + deep}, "data.yaml: nesting is over the limit of 200"},
		{files{"a.txt": yoloCat, "classes.txt": names.String()}, "limit of 20,000 classes"},
		{files{"l.csv": rows.String()}, "limit of 20,000 classes"},
	} {
		wantError(t, photo.with(c.set).write(t), Options{}, c.want)
	}
	huge := npyFile("<f4", "False", "100000, 100000", "")
	if _, err := arrays.Parse("a.npy", strings.NewReader(huge), 1<<40); err == nil || !strings.Contains(err.Error(), "limit of 4 GiB") {
		t.Errorf("got %v", err)
	}
	root := files{"l.json": coco("a.jpg")}.write(t)
	if err := os.Truncate(filepath.Join(root, "l.json"), 4<<30+1); err != nil {
		t.Skipf("cannot make a sparse file: %v", err)
	}
	wantError(t, root, Options{}, "l.json: the file is over the limit of 4 GiB")
}
