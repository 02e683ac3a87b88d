package dataset

import (
	"cmp"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hierdet/hdet/dataset/internal/formats"
	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/download"
	"github.com/hierdet/hdet/internal/lockfile"
)

// An archive is one published file of a set.
type archive struct {
	name, md5 string // md5 is "" where none is published
	from      string // a URL, or a path on this machine
}

// published returns the sets that [Get] knows. Publishers give MD5, which detects damage but not forgery.
func published() map[string][]archive {
	at := func(base string, archives ...archive) []archive {
		for i := range archives {
			archives[i].from = base + archives[i].name
		}
		return archives
	}
	return map[string][]archive{
		"sun": at("http://groups.csail.mit.edu/vision/Hcontext/data/",
			archive{name: "sun09.tar", md5: "fd2679cddee3198976086f01eb112f1a"},
			archive{name: "datasetMat.tar", md5: "d8f02fef3872cfad10e76c10927f47ef"}),
		"sun2012": at("https://people.csail.mit.edu/aespielberg/SUN2012/", archive{name: "SUN2012.tar"}),
		"voc2007": at("https://thor.robots.ox.ac.uk/pascal/VOC/voc2007/",
			archive{name: "VOCtrainval_06-Nov-2007.tar", md5: "c52e279531787c972589f7e41ab4ae64"},
			archive{name: "VOCtest_06-Nov-2007.tar", md5: "b6e924de25625d8de591ea690078ad9f"}),
		"cifar100": at("https://www.cs.toronto.edu/~kriz/", archive{name: "cifar-100-binary.tar.gz", md5: "03b5dce01913d631647c71ecec9e9cb8"}),
		"omniglot": at("https://github.com/brendenlake/omniglot/raw/master/python/",
			archive{name: "images_background.zip", md5: "68d2efa1b9178cc56df9314c21c6e718"},
			archive{name: "images_evaluation.zip", md5: "6b91aef0f799c5bb55b94e3f2daec811"}),
		"mnist": at("https://ossci-datasets.s3.amazonaws.com/mnist/",
			archive{name: "train-images-idx3-ubyte.gz", md5: "f68b3c2dcbeaaa9fbdd348bbdeb94873"},
			archive{name: "train-labels-idx1-ubyte.gz", md5: "d53e105ee54ea40749a09fcbcd1e9432"},
			archive{name: "t10k-images-idx3-ubyte.gz", md5: "9fb629c4189551a2d022fa330f9573f3"},
			archive{name: "t10k-labels-idx1-ubyte.gz", md5: "ec29112dd5afa0611ce80d1b7f02629c"}),
	}
}

// ErrUnknownSet is wrapped by the error of [Get] for a name that it does not know.
var ErrUnknownSet = errors.New("no download is known")

// GetOptions says where a set comes from and goes to. The zero value is ready for use.
type GetOptions struct {
	// Root is as in [Options].
	Root string
	// URL replaces the publisher: a mirror or a local folder that holds the set's archives
	// under their usual names, or the first of them with the others beside it.
	URL string
	// NoVerify accepts archives that are not the published ones. If URL then names an archive
	// of another name, that is taken for the whole set.
	NoVerify bool
	// Replace renames a folder that is in the way to NAME.old, where it would otherwise be an error.
	Replace bool
	// Progress, if set, is told a stage's bytes so far and in all; the latter may be 0.
	Progress func(stage string, done, total int64)
}

// Get downloads sun (SUN09), sun2012, voc2007, cifar100, omniglot or mnist, checks it, and
// unpacks it into Root/NAME, which it returns. That folder appears whole or not at all. A
// call that fails keeps what it has downloaded, and the next goes on from there.
func Get(ctx context.Context, name string, opts GetOptions) (dir string, err error) {
	name = strings.ToLower(name)
	archives, known := published()[name]
	if !known {
		return "", fmt.Errorf("%w for %q; choose one of %s", ErrUnknownSet, name, strings.Join(slices.Sorted(maps.Keys(published())), ", "))
	}
	g := getter{opts, download.Fetcher{Pause: time.Second, Patience: time.Minute}}
	return g.get(ctx, name, archives)
}

type getter struct {
	GetOptions
	fetcher download.Fetcher
}

func isURL(from string) bool {
	return strings.HasPrefix(from, "http://") || strings.HasPrefix(from, "https://")
}

// redirect applies [GetOptions.URL].
func (g *getter) redirect(archives []archive) ([]archive, error) {
	if g.URL == "" {
		return archives, nil
	}
	local := strings.TrimPrefix(g.URL, "file://")
	last, isFile := filepath.Base(local), !isDir(local)
	join := func(parts ...string) string { return filepath.Join(local, filepath.Join(parts...)) }
	if isURL(g.URL) {
		u, err := url.Parse(g.URL)
		if err != nil {
			return nil, err
		}
		last = path.Base(u.Path)
		isFile = formats.HasExt(last, ".tar", ".gz", ".tgz", ".zip")
		join = func(parts ...string) string { return u.JoinPath(parts...).String() }
	} else if _, err := os.Stat(local); err != nil {
		return nil, fmt.Errorf("%s is neither an http(s) URL nor a file or folder", g.URL)
	}
	archives = slices.Clone(archives)
	named := slices.IndexFunc(archives, func(a archive) bool { return a.name == last })
	if isFile && named < 0 && g.NoVerify {
		return []archive{{name: last, from: join()}}, nil
	}
	for i := range archives {
		switch a := &archives[i]; {
		case !isFile:
			a.from = join(a.name)
		case i == max(named, 0):
			a.from = join()
		default:
			a.from = join("..", a.name)
		}
	}
	return archives, nil
}

func (g *getter) get(ctx context.Context, name string, archives []archive) (string, error) {
	archives, err := g.redirect(archives)
	if err != nil {
		return "", err
	}
	root := cmp.Or(g.Root, defaultRoot())
	dir, work := filepath.Join(root, name), filepath.Join(root, "."+name+".download")
	lock, err := lockfile.File(dir)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	old, present := new(finder).descend(root, []string{name})
	if _, err := os.Lstat(old + ".old"); present && (!g.Replace || err == nil) {
		if g.Replace {
			return "", fmt.Errorf("%s would become %[1]s.old, which exists; remove one of them", old)
		}
		return "", fmt.Errorf("%s exists; get the set again with --force", old)
	}
	staged := filepath.Join(work, "unpacked")
	if err := errors.Join(os.RemoveAll(staged), os.MkdirAll(staged, 0o777)); err != nil {
		return "", err
	}
	defer os.Remove(work) // only if it is empty
	defer os.RemoveAll(staged)
	for _, a := range archives {
		if err := g.bring(ctx, a, work, staged); err != nil {
			return "", err
		}
	}
	if present {
		if err := atomicfile.Rename(old, old+".old"); err != nil {
			return "", err
		}
	}
	if err := atomicfile.Rename(staged, dir); err != nil {
		return "", err
	}
	return dir, os.RemoveAll(work)
}

// bring downloads an archive into work if it must, checks it, and unpacks it into staged.
func (g *getter) bring(ctx context.Context, a archive, work, staged string) error {
	progress := func(stage string) func(done, total int64) {
		return func(done, total int64) {
			if g.Progress != nil {
				g.Progress(stage+" "+a.name, done, total)
			}
		}
	}
	file := a.from
	if isURL(a.from) {
		// Pieces from two places fit together only if a checksum will say so.
		g.fetcher.Checked = a.md5 != "" && !g.NoVerify
		if file = filepath.Join(work, a.name+".part"); !g.fetcher.Checked {
			file = filepath.Join(work, fmt.Sprintf("%x.part", md5.Sum([]byte(a.from))))
		}
		g.fetcher.Progress = progress("downloading")
		if err := g.fetcher.Fetch(ctx, a.from, file); err != nil {
			if isEmpty(file) {
				download.Discard(file)
			}
			return fmt.Errorf("%w; run again to resume, or give a mirror or a downloaded file with --url", err)
		}
	}
	err := g.unpack(ctx, a, file, staged, progress)
	if err != nil && ctx.Err() == nil {
		if _, ofTheDisk := errors.AsType[*os.PathError](err); file != a.from && !ofTheDisk {
			download.Discard(file)
		}
		err = fmt.Errorf("%s: %w", a.from, err)
	}
	return err
}

func (g *getter) unpack(ctx context.Context, a archive, file, staged string, progress func(string) func(done, total int64)) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	read := func(stage string) *io.SectionReader {
		return io.NewSectionReader(watched{ctx, f, info.Size(), progress(stage)}, 0, info.Size())
	}
	if a.md5 != "" && !g.NoVerify {
		sum := md5.New()
		if _, err := io.Copy(sum, read("checking")); err != nil {
			return err
		}
		if got := fmt.Sprintf("%x", sum.Sum(nil)); got != a.md5 {
			return fmt.Errorf("wrong checksum: its MD5 is %s, and that of %s is %s; get it again, or accept it with --no-verify", got, a.name, a.md5)
		}
	}
	if isArrayFile(a.name) {
		return copyFile(file, filepath.Join(staged, a.name))
	}
	return download.Unpack(ctx, read("unpacking"), staged)
}

// watched is a file whose reading can be followed and stopped.
type watched struct {
	ctx      context.Context
	file     io.ReaderAt
	size     int64
	progress func(done, total int64)
}

func (w watched) ReadAt(p []byte, offset int64) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	w.progress(offset, w.size)
	return w.file.ReadAt(p, offset)
}
