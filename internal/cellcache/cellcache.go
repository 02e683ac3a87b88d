// Package cellcache keeps what a network made of photos on disk, under a cap.
//
// An entry is a file named by its key, in one of 16 folders chosen by the key's first digit. It holds
// the content and then a CRC-32C of the key and content, so a damaged entry is simply absent. Each
// folder has a sixteenth of the cap, and sheds the entries that were used longest ago. There is
// no index and no lock: any number of processes may share a cache.
package cellcache

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	shards     = 16
	suffix     = ".cells"
	defaultCap = 20e9
)

// Key names an entry.
type Key [sha256.Size]byte

// KeyOf returns the key of a description, which must name everything that the content depends on.
func KeyOf(description string) Key { return sha256.Sum256([]byte(description)) }

// Cache is a folder of entries. Goroutines may share it.
type Cache struct {
	Dir string
	// Cap is the most bytes to keep. With 0 nothing is read or written.
	Cap int64

	mu sync.Mutex
	// room is what may be added to each folder before it is measured again.
	room [shards]int64
}

// FromEnvironment returns the cache that HDET_CACHE and HDET_CACHE_GB describe.
func FromEnvironment() (*Cache, error) {
	c := &Cache{Cap: defaultCap}
	if text := os.Getenv("HDET_CACHE_GB"); text != "" {
		size, err := strconv.ParseFloat(text, 64)
		if err != nil || !(size >= 0 && size <= 1e9) {
			return nil, fmt.Errorf("HDET_CACHE_GB is %q, but must be a number of gigabytes, or 0 for no cache", text)
		}
		c.Cap = int64(size * 1e9)
	}
	root := os.Getenv("HDET_CACHE")
	if user, err := os.UserCacheDir(); root == "" && err == nil {
		root = filepath.Join(user, "hdet")
	}
	if root == "" { // a user without a home has no cache
		return &Cache{}, nil
	}
	c.Dir = filepath.Join(root, "cell-cache")
	return c, nil
}

func (c *Cache) folder(shard int) string {
	return filepath.Join(c.Dir, strconv.FormatInt(int64(shard), shards))
}

func (k Key) shard() int { return int(k[0]) / shards }

func (c *Cache) path(k Key) string {
	return filepath.Join(c.folder(k.shard()), hex.EncodeToString(k[:])+suffix)
}

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

func (k Key) seal(content []byte) uint32 {
	return crc32.Update(crc32.Checksum(k[:], castagnoli()), castagnoli(), content)
}

// Has reports whether there is an entry of that size, without reading it.
func (c *Cache) Has(k Key, size int) bool {
	if c.Cap == 0 {
		return false
	}
	info, err := os.Stat(c.path(k))
	return err == nil && info.Size() == int64(size)+crc32.Size
}

// Get returns the content of an entry, or nil unless it is sound and of that size.
func (c *Cache) Get(k Key, size int) []byte {
	if !c.Has(k, size) {
		return nil
	}
	if content := c.Read(k); len(content) == size {
		return content
	}
	return nil
}

// Read is Get for an entry of any size.
func (c *Cache) Read(k Key) []byte {
	if c.Cap == 0 {
		return nil
	}
	data, err := os.ReadFile(c.path(k))
	size := len(data) - crc32.Size
	if err != nil || size < 0 || binary.LittleEndian.Uint32(data[size:]) != k.seal(data[:size]) {
		return nil
	}
	_ = os.Chtimes(c.path(k), time.Time{}, time.Now()) // a cache may be read-only
	return data[:size:size]
}

// Put stores an entry, and makes room for it. It does not wait for the disk, since a crash can
// only lose the entry.
func (c *Cache) Put(k Key, content []byte) error {
	size := int64(len(content) + crc32.Size)
	if size > c.Cap/shards {
		return nil
	}
	if err := os.MkdirAll(c.folder(k.shard()), 0o777); err != nil {
		return err
	}
	if err := c.reserve(k.shard(), size); err != nil {
		return err
	}
	// With the suffix, what a killed process leaves is counted and shed like any entry.
	f, err := os.Create(filepath.Join(c.folder(k.shard()), rand.Text()+suffix))
	if err != nil {
		return err
	}
	if _, err = f.Write(content); err == nil {
		err = binary.Write(f, binary.LittleEndian, k.seal(content))
	}
	if err = cmp.Or(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), c.path(k))
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

// reserve makes room in a folder for size bytes. It measures the folder again after each 32nd
// of its share, which bounds what other processes can add unseen.
func (c *Cache) reserve(shard int, size int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.room[shard] -= size; c.room[shard] >= 0 {
		return nil
	}
	entries, used, err := c.list(shard)
	if err != nil {
		return err
	}
	share := c.Cap / shards
	step := max(share/32, size)
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for ; used+step > share; entries = entries[1:] {
		if err := c.remove(shard, entries[0]); err != nil {
			return err
		}
		used -= entries[0].Size()
	}
	c.room[shard] = step - size
	return nil
}

func (c *Cache) remove(shard int, entry fs.FileInfo) error {
	if err := os.Remove(filepath.Join(c.folder(shard), entry.Name())); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// list returns a folder's entries and their size.
func (c *Cache) list(shard int) (entries []fs.FileInfo, size int64, _ error) {
	if c.Dir == "" {
		return nil, 0, nil
	}
	files, err := os.ReadDir(c.folder(shard))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, err
	}
	for _, f := range files {
		// Info fails for an entry that another process has just shed.
		if info, err := f.Info(); err == nil && info.Mode().IsRegular() && strings.HasSuffix(f.Name(), suffix) {
			entries, size = append(entries, info), size+info.Size()
		}
	}
	return entries, size, nil
}

// Usage is what a cache holds.
type Usage struct {
	Entries int
	Bytes   int64
}

// Usage measures the cache.
func (c *Cache) Usage() (Usage, error) {
	return c.visit(func(int, fs.FileInfo) error { return nil })
}

// Clear removes every entry and no other file, and returns what it removed.
func (c *Cache) Clear() (Usage, error) { return c.visit(c.remove) }

func (c *Cache) visit(do func(shard int, entry fs.FileInfo) error) (u Usage, _ error) {
	for shard := range shards {
		entries, _, err := c.list(shard)
		if err != nil {
			return u, err
		}
		for _, entry := range entries {
			if err := do(shard, entry); err != nil {
				return u, err
			}
			u.Entries, u.Bytes = u.Entries+1, u.Bytes+entry.Size()
		}
	}
	return u, nil
}
