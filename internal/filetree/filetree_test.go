package filetree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func tree(t *testing.T, names ...string) string {
	root := t.TempDir()
	for _, name := range names {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, nil, 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func wantFiles(t *testing.T, root string, want ...string) {
	t.Helper()
	for i := range want {
		want[i] = filepath.Join(root, want[i])
	}
	if files, failed, err := Files(t.Context(), root); err != nil || failed != nil || !slices.Equal(files, want) {
		t.Errorf("got %v, %v, %v; want %v", files, failed, err, want)
	}
}

func TestFilesAreSortedAndFreeOfJunk(t *testing.T) {
	root := tree(t, "z.jpg", "b/2.jpg", "b/1.jpg", "a.xml", ".DS_Store", "b/._1.jpg", "b/Thumbs.db", "__MACOSX/b/1.jpg", ".git/config")
	wantFiles(t, root, "a.xml", "b/1.jpg", "b/2.jpg", "z.jpg")
}

func TestAHiddenRootIsListed(t *testing.T) {
	wantFiles(t, filepath.Join(tree(t, ".cache/a.jpg"), ".cache"), "a.jpg")
}

func TestLinksAreFollowedButNotInCircles(t *testing.T) {
	root := tree(t, "a/1.jpg")
	for link, target := range map[string]string{"a/up": root, "b": tree(t, "2.jpg"), "dangling.jpg": "nowhere"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skipf("links cannot be made here: %v", err)
		}
	}
	wantFiles(t, root, "a/1.jpg", "b/2.jpg", "dangling.jpg")
}

func TestFilesFailsOnAMissingRootAndOnCancelling(t *testing.T) {
	root := tree(t, "a.jpg")
	if _, _, err := Files(t.Context(), filepath.Join(root, "missing")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing root gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := Files(ctx, root); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled listing gave %v", err)
	}
}

func TestIsPicture(t *testing.T) {
	for name, want := range map[string]bool{"a.JPG": true, "a.b.png": true, "IMG_1.HEIC": true, "a.jpg.xml": false, "jpg": false} {
		if IsPicture(name) != want {
			t.Errorf("IsPicture(%q) is not %v", name, want)
		}
	}
}
