package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hierdet/hdet/imaging"
)

// fingerprints describes everything in and below dir, after taking away the right to write to it.
func fingerprints(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	if err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		t.Cleanup(func() { _ = os.Chmod(path, 0o755) }) // if this fails, so does the removal
		content, _ := os.ReadFile(path)                 // a folder has none
		info, err := entry.Info()
		if err == nil {
			all[path] = fmt.Sprint(sha256.Sum256(content), info.ModTime())
		}
		return errors.Join(err, os.Chmod(path, 0o555))
	}); err != nil {
		t.Fatal(err)
	}
	return all
}

func TestNoCommandChangesAReadOnlySet(t *testing.T) {
	if builtWithTag("purego") {
		t.Skip("training is slow without the assembly kernels")
	}
	t.Chdir(t.TempDir())
	if err := errors.Join(writeSplit("set", "train", 0, 3), writeSplit("set", "test", 3, 1)); err != nil {
		t.Fatal(err)
	}
	set, err := filepath.Abs("set")
	if err != nil {
		t.Fatal(err)
	}
	before := fingerprints(t, set)
	for _, command := range []string{
		"data check set --out sheets",
		"data convert set --to coco --out labels.json",
		"data convert set --to voc --out voc",
		"data convert set --to yolo --out yolo",
		"train --dataset set --out run --parts 0 --turn never",
		"add --model run --dataset set --split test --out more.hdet",
		"detect --model run --dataset set --format yolo --out found --draw drawn",
		"eval --model run --dataset set --out report",
	} {
		var stderr strings.Builder
		if code := run(t.Context(), strings.Fields(command), io.Discard, &stderr); code != exitDone {
			t.Fatalf("%s exits with %d:\n%s", command, code, &stderr)
		}
		if strings.HasPrefix(command, "train") && !strings.Contains(stderr.String(), "boxes a class: 3 to 3") {
			t.Errorf("training prints no summary:\n%s", &stderr)
		}
	}
	if err := imaging.New(3, 2, 1).Save("tiny.png"); err != nil {
		t.Fatal(err)
	}
	var found strings.Builder
	if run(t.Context(), strings.Fields("detect --model run tiny.png"), &found, io.Discard) != exitDone || !strings.Contains(found.String(), `"detections":[]`) {
		t.Errorf("a picture smaller than the window gave %q", &found)
	}
	if after := fingerprints(t, set); !maps.Equal(before, after) {
		t.Errorf("the set was %v\nand is %v", before, after)
	}
}
