// Package hub finds and fetches files of the Hugging Face hub, at a pinned revision and checksum.
//
// It shares the cache of the huggingface_hub library, with its variables, layout and locks:
//
//	models--OWNER--NAME/blobs/CHECKSUM
//	models--OWNER--NAME/snapshots/REVISION/FILE    a link to the blob, or where links fail the file itself
//	.locks/models--OWNER--NAME/CHECKSUM.lock
package hub

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/download"
)

// File is a file of a repository.
type File struct {
	Name string
	Size int64
	// Checksum is the hub's name for the content: a large file's SHA-256, or a small one's Git blob ID.
	Checksum string
}

// Model is what is wanted of a repository.
type Model struct {
	Repository, Revision, Licence string
	Files                         []File
}

// Client reaches one hub and one cache.
type Client struct {
	Endpoint, Cache, Token string
	// Offline, if set, says why nothing may be fetched.
	Offline error
	// Notify is told what is about to be fetched, and Progress the bytes so far and in all.
	Notify   func(line string)
	Progress func(done, total int64)
	// Pause is the wait after a failed attempt.
	Pause time.Duration
}

// FromEnvironment returns the client that the hub's own variables describe.
func FromEnvironment() *Client {
	user, _ := os.UserHomeDir() // without one, the cache lies under the working folder
	home := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(user, ".cache")), "huggingface"))
	c := &Client{
		Endpoint: strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		Cache:    cmp.Or(os.Getenv("HF_HUB_CACHE"), os.Getenv("HUGGINGFACE_HUB_CACHE"), filepath.Join(home, "hub")),
		Token:    strings.TrimSpace(os.Getenv("HF_TOKEN")),
		Notify:   func(string) {}, Progress: func(_, _ int64) {}, Pause: time.Second / 2,
	}
	if rest, ok := strings.CutPrefix(filepath.ToSlash(c.Cache), "~/"); ok {
		c.Cache = filepath.Join(user, rest)
	}
	if slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv("HF_HUB_OFFLINE"))) {
		c.Offline = errors.New("HF_HUB_OFFLINE is set")
	}
	return c
}

func (m Model) folder() string { return "models--" + strings.ReplaceAll(m.Repository, "/", "--") }

func (c *Client) snapshot(m Model) string {
	return filepath.Join(c.Cache, m.folder(), "snapshots", m.Revision)
}

func (c *Client) blob(m Model, f File) string {
	return filepath.Join(c.Cache, m.folder(), "blobs", f.Checksum)
}

func (c *Client) url(m Model, f File) string {
	return fmt.Sprintf("%s/%s/resolve/%s/%s", c.Endpoint, m.Repository, m.Revision, f.Name)
}

// find returns where the cache holds f, or "". A blob alone is from another revision with the same content.
func (c *Client) find(m Model, f File) string {
	for _, path := range []string{filepath.Join(c.snapshot(m), f.Name), c.blob(m, f)} {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

// Get returns the path of each of m's files, and fetches those that the cache lacks. It checks
// what it fetches, and not what it finds.
func (c *Client) Get(ctx context.Context, m Model) ([]string, error) {
	paths, size := make([]string, len(m.Files)), int64(0)
	for i, f := range m.Files {
		if paths[i] = c.find(m, f); paths[i] == "" {
			size += f.Size
		}
	}
	if size > 0 && c.Offline != nil {
		return nil, c.byHand(m, c.Offline)
	} else if size > 0 {
		c.Notify(fmt.Sprintf("fetching %s (%.0f MB, %s) from %s into %s", m.Repository, float64(size)/1e6, m.Licence, c.Endpoint, c.Cache))
	}
	before := int64(0)
	for i, f := range m.Files {
		if paths[i] != "" {
			continue
		}
		err := c.fetch(ctx, m, f, func(done int64) { c.Progress(before+done, size) })
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			return nil, c.byHand(m, err)
		}
		paths[i], before = c.find(m, f), before+f.Size
	}
	return paths, nil
}

// byHand says how to do without a download.
func (c *Client) byHand(m Model, cause error) error {
	var urls []string
	for _, f := range m.Files {
		urls = append(urls, c.url(m, f))
	}
	return fmt.Errorf("%s is not on this machine, and %w; fetch %s, and put them in %s or in a folder that --features names",
		m.Repository, cause, strings.Join(urls, " and "), c.snapshot(m))
}

func (c *Client) fetch(ctx context.Context, m Model, f File, progress func(done int64)) error {
	blob, locks := c.blob(m, f), filepath.Join(c.Cache, ".locks", m.folder())
	for _, dir := range []string{filepath.Dir(blob), locks, c.snapshot(m)} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return fmt.Errorf("the cache cannot be written (%w)", err)
		}
	}
	partial := blob + ".incomplete"
	lock := flock.New(filepath.Join(locks, f.Checksum+".lock"), flock.SetPermissions(0o664))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		// Some cluster file systems have no locks. There each process has a piece of its own.
		partial = fmt.Sprintf("%s.%d.incomplete", blob, os.Getpid())
		defer download.Discard(partial)
	}
	if c.find(m, f) != "" { // another process has fetched it meanwhile
		return nil
	}
	if err := c.receive(ctx, c.url(m, f), partial, f, progress); err != nil {
		return err
	}
	defer download.Discard(partial)
	if err := atomicfile.Adopt(partial, blob); err != nil {
		return err
	}
	link := filepath.Join(c.snapshot(m), f.Name)
	_ = os.Remove(link) // one that dangles
	if os.Symlink(filepath.Join("..", "..", "blobs", f.Checksum), link) != nil {
		return atomicfile.Rename(blob, link)
	}
	return nil
}

// receive brings f to path and checks it. It leaves only a piece that is worth resuming.
func (c *Client) receive(ctx context.Context, url, path string, f File, progress func(done int64)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	fetcher := download.Fetcher{Pause: c.Pause, Patience: time.Minute, Checked: true, Token: c.Token, Progress: func(done, _ int64) {
		if done > f.Size {
			stop()
		}
		progress(min(done, f.Size))
	}}
	err := fetcher.Fetch(ctx, url, path)
	if info, _ := os.Stat(path); err != nil && (info == nil || info.Size() <= f.Size) {
		if info != nil && info.Size() == 0 {
			download.Discard(path)
		}
		return fmt.Errorf("the download failed (%w)", cmp.Or(errors.Unwrap(err), err))
	}
	sum, err := checksum(path, f)
	if err == nil && sum != f.Checksum {
		download.Discard(path)
		return fmt.Errorf("the %s that the server sent has the wrong checksum (%.12s, not %.12s)", f.Name, sum, f.Checksum)
	}
	return err
}

// checksum takes the same kind of checksum as f's.
func checksum(path string, f File) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	h := sha256.New()
	if len(f.Checksum) == 2*sha1.Size {
		h = sha1.New()
		fmt.Fprintf(h, "blob %d\x00", f.Size)
	}
	_, err = io.Copy(h, file)
	return hex.EncodeToString(h.Sum(nil)), err
}

// SHA256 returns the checksum of a large file.
func SHA256(path string) (string, error) { return checksum(path, File{}) }
