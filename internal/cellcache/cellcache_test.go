package cellcache

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestADamagedEntryIsAbsent(t *testing.T) {
	c, key, other, content := &Cache{Dir: t.TempDir(), Cap: 1e6}, KeyOf("a"), KeyOf("b"), []byte("some cells")
	check(t, c.Put(other, content))
	misplaced, err := os.ReadFile(c.path(other))
	check(t, err)
	for name, damage := range map[string]func([]byte) []byte{
		"cut":       func(b []byte) []byte { return b[:5] },
		"flipped":   func(b []byte) []byte { b[3] ^= 1; return b },
		"zeroed":    func(b []byte) []byte { clear(b); return b },
		"misplaced": func([]byte) []byte { return misplaced },
	} {
		check(t, c.Put(key, content))
		if got := c.Get(key, len(content)); !bytes.Equal(got, content) {
			t.Fatalf("got %q", got)
		}
		stored, err := os.ReadFile(c.path(key))
		check(t, err)
		check(t, os.WriteFile(c.path(key), damage(stored), 0o666))
		if got := c.Get(key, len(content)); got != nil {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestTheCapHoldsAndWhatIsUsedStays(t *testing.T) {
	c, content, kept := &Cache{Dir: t.TempDir(), Cap: shards * 1000}, make([]byte, 96), KeyOf("kept")
	check(t, c.Put(kept, content))
	for i := range 500 {
		key := KeyOf(fmt.Sprint(i))
		check(t, c.Put(key, content))
		// The clock of a file system is coarse.
		check(t, os.Chtimes(c.path(key), time.Time{}, time.Unix(int64(1e9+i), 0)))
		if i%3 == 0 && c.Get(kept, len(content)) == nil {
			t.Fatalf("the entry in use was shed after %d others", i)
		}
	}
	if u, err := c.Usage(); err != nil || u.Bytes > c.Cap || u.Bytes < c.Cap*9/10 || c.Has(KeyOf("0"), 96) || !c.Has(KeyOf("499"), 96) {
		t.Errorf("the cache holds %+v of %d bytes: %v", u, c.Cap, err)
	}
}

func TestReadingRenewsAnEntry(t *testing.T) {
	c, key := &Cache{Dir: t.TempDir(), Cap: 1e6}, KeyOf("a")
	check(t, c.Put(key, []byte{1}))
	check(t, os.Chtimes(c.path(key), time.Time{}, time.Unix(1e9, 0)))
	c.Get(key, 1)
	if info, err := os.Stat(c.path(key)); err != nil || time.Since(info.ModTime()) > time.Hour {
		t.Errorf("the entry is still old: %v", err)
	}
}

func TestSharersSeeWholeEntriesOrNone(t *testing.T) {
	dir := t.TempDir()
	var sharers sync.WaitGroup
	for range 4 {
		sharers.Go(func() {
			c := &Cache{Dir: dir, Cap: 1e8}
			for i := range 50 {
				key, content := KeyOf(fmt.Sprint(i%3)), bytes.Repeat([]byte{byte(i % 3)}, 50_000)
				if err := c.Put(key, content); err != nil || !bytes.Equal(c.Get(key, len(content)), content) {
					t.Errorf("entry %d is not whole: %v", i, err)
				}
			}
		})
	}
	sharers.Wait()
}

func TestClearRemovesOnlyEntries(t *testing.T) {
	c, key := &Cache{Dir: t.TempDir(), Cap: 1e6}, KeyOf("a")
	check(t, c.Put(key, []byte{1}))
	note := filepath.Join(c.folder(key.shard()), "notes.txt")
	check(t, os.WriteFile(note, nil, 0o666))
	if u, err := c.Clear(); err != nil || u != (Usage{1, 5}) || c.Has(key, 1) {
		t.Errorf("cleared %+v: %v", u, err)
	}
	check(t, os.Remove(note))
}

func TestACapOfZeroTurnsTheCacheOff(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HDET_CACHE", dir)
	t.Setenv("HDET_CACHE_GB", "0")
	c, err := FromEnvironment()
	check(t, err)
	check(t, c.Put(KeyOf("a"), []byte{1}))
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Errorf("wrote %v", files)
	}
	for _, bad := range []string{"-1", "NaN", "20GB"} {
		t.Setenv("HDET_CACHE_GB", bad)
		if _, err := FromEnvironment(); err == nil {
			t.Errorf("accepted a cap of %s", bad)
		}
	}
}
