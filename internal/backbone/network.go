// Package backbone gives a frozen network's cells of photos. It finds or fetches the weights,
// resizes a photo to a grid, runs package vit, and keeps the result in the cache on disk.
package backbone

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/cellcache"
	"github.com/hierdet/hdet/internal/hub"
	"github.com/hierdet/hdet/internal/vit"
)

const configFile, weightsFile = "config.json", "model.safetensors"

// Names lists the networks that can be fetched.
func Names() []string { return []string{"dinov2", "dinov2-base", "dinov2-registers"} }

// publication is a network on the hub, and the CRC-32C of its weights.
type publication struct {
	hub.Model
	crc uint32
}

func published(name string) (publication, bool) {
	model := func(repository, revision string, configSize int64, configID string, size int64, sum string, crc uint32) (publication, bool) {
		return publication{hub.Model{Repository: repository, Revision: revision, Licence: "Apache-2.0", Files: []hub.File{
			{Name: configFile, Size: configSize, Checksum: configID}, {Name: weightsFile, Size: size, Checksum: sum},
		}}, crc}, true
	}
	switch name {
	case "dinov2":
		return model("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056",
			547, "5664b325e6258d3960fad8c4c1cff958f3cc2272",
			88249960, "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1", 0x0080ac76)
	case "dinov2-base":
		return model("facebook/dinov2-base", "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
			548, "5df0129f878aa42d71fa74d27a50f382d13ed71e",
			346345912, "d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841", 0xc89d1a91)
	case "dinov2-registers":
		return model("facebook/dinov2-with-registers-small", "0d9846e56b43a21fa46d7f3f5070f0506a5795a9",
			1001, "666c3e636d86d379ce67d669354a0e5d43212c7f",
			88256200, "78e7f952c5af83cf6da38f08ff52b062bbe00c1adf39c4c7e0361969f27abae7", 0x53456479)
	}
	return publication{}, false
}

// Known reports whether name is one of [Names].
func Known(name string) bool {
	_, ok := published(name)
	return ok
}

// ErrUnknown is wrapped by the error for a name that is neither a network's nor a folder's.
var ErrUnknown = errors.New("is neither a known network nor a folder")

// Options says how to open a network. The zero value never downloads.
type Options struct {
	// Download allows fetching weights that are not on this machine.
	Download bool
	// Notify, unless nil, is told what is about to be fetched, and if the cache cannot be written.
	Notify func(line string)
	// Progress, unless nil, is told a download's bytes so far and in all.
	Progress func(done, total int64)
	// Exact asks for the pass in float32.
	Exact bool
	// NoCache keeps cells from being stored or looked up.
	NoCache bool
}

// Network is a frozen network. Goroutines may share it.
type Network struct {
	name, weights, sum string
	config             vit.Config
	options            Options
	cache              *cellcache.Cache
	warned             sync.Once

	loading sync.Mutex
	model   *vit.Model
	// pace is the seconds that a multiply-add takes.
	pace func() float64
}

// Open returns the network of one of [Names], or that in a folder. It checks the files, and
// leaves reading the weights to the first photo that the cache lacks.
func Open(ctx context.Context, name string, options Options) (*Network, error) {
	if options.Notify == nil {
		options.Notify = func(string) {}
	}
	paths, pinned, err := locate(ctx, name, options)
	if err != nil {
		return nil, err
	}
	n := &Network{name: name, weights: paths[1], options: options}
	if n.cache, err = cellcache.FromEnvironment(); err != nil {
		return nil, err
	}
	if err := n.examine(ctx, paths[0], pinned); err != nil {
		if pinned != "" {
			err = fmt.Errorf("%w; delete %s to have it fetched again", err, repositoryFolder(paths[1]))
		}
		return nil, err
	}
	if options.NoCache {
		n.cache = &cellcache.Cache{}
	}
	n.pace = sync.OnceValue(n.measurePace)
	return n, nil
}

// repositoryFolder returns the folder of the hub's cache that holds a file, be it a blob or in a snapshot.
func repositoryFolder(path string) string {
	dir := filepath.Dir(filepath.Dir(path))
	if filepath.Base(dir) == "snapshots" {
		return filepath.Dir(dir)
	}
	return dir
}

// locate returns the paths of the configuration and the weights, and the SHA-256 that those must have, if any.
func locate(ctx context.Context, name string, options Options) (paths []string, pinned string, _ error) {
	if m, ok := published(name); ok {
		client := hub.FromEnvironment()
		if client.Notify = options.Notify; options.Progress != nil {
			client.Progress = options.Progress
		}
		if !options.Download {
			client.Offline = errors.New("no download was asked for (--features " + name + " asks)")
		}
		paths, err := client.Get(ctx, m.Model)
		return paths, m.Files[1].Checksum, err
	}
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		return nil, "", fmt.Errorf("%q %w; choose %s, or a folder that holds %s and %s", name, ErrUnknown, strings.Join(Names(), ", "), configFile, weightsFile)
	}
	for _, file := range []string{configFile, weightsFile} {
		path := filepath.Join(name, file)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return nil, "", fmt.Errorf("%s: there is no %s; a network's folder holds %s and %s", name, file, configFile, weightsFile)
		}
		paths = append(paths, path)
	}
	return paths, "", nil
}

func (n *Network) examine(ctx context.Context, config, pinned string) (err error) {
	if n.config, err = vit.ReadConfig(config); err != nil {
		return err
	}
	if err := vit.Check(n.config, n.weights); err != nil {
		return err
	}
	if n.sum, err = n.checksum(ctx); err == nil && pinned != "" && n.sum != pinned {
		return fmt.Errorf("%s: the file is damaged: its SHA-256 is %.12s, not %.12s", n.weights, n.sum, pinned)
	}
	return err
}

// Name returns what was given to [Open].
func (n *Network) Name() string { return n.name }

// SHA256 returns the checksum of the weights' file, in hexadecimal.
func (n *Network) SHA256() string { return n.sum }

// Folder returns the folder that holds the weights.
func (n *Network) Folder() string { return filepath.Dir(n.weights) }

// Channels returns the number of values in a cell.
func (n *Network) Channels() int { return n.config.Channels }

// Model returns the weights, which the first call reads on the given number of threads.
func (n *Network) Model(ctx context.Context, jobs int) (_ *vit.Model, err error) {
	n.loading.Lock()
	defer n.loading.Unlock()
	if n.model == nil {
		n.model, err = vit.Load(ctx, n.config, n.weights, n.options.Exact, jobs)
	}
	return n.model, err
}

// Cost estimates the time of a pass on one core. The first call times a small pass.
func (n *Network) Cost(g Grid) time.Duration {
	return time.Duration(n.pace() * n.work(g) * float64(time.Second))
}

// work counts multiply-adds, with attention's raised for its softmax.
func (n *Network) work(g Grid) float64 {
	linear, attention := n.config.Work(g.Rows * g.Cols)
	return linear + 1.2*attention
}

// measurePace returns 0 if the weights cannot be read, which the first photo will report.
func (n *Network) measurePace() float64 {
	ctx, grid := context.Background(), Grid{7, 8}
	m, err := n.Model(ctx, 1)
	if err != nil {
		return 0
	}
	pass, picture := m.NewPass(1), imaging.New(grid.Cols*Patch, grid.Rows*Patch, 3)
	least := time.Hour
	for range 2 {
		start := time.Now()
		if pass.Run(ctx, picture, vit.Output{}) != nil {
			return 0
		}
		least = min(least, time.Since(start))
	}
	return least.Seconds() / n.work(grid)
}
