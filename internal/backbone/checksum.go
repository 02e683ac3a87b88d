package backbone

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/hierdet/hdet/internal/cellcache"
	"github.com/hierdet/hdet/internal/hub"
)

// checksum returns the weights' SHA-256. That can take longer than a pass, so the cache
// remembers it for as long as the file keeps its place, size and time.
func (n *Network) checksum(ctx context.Context) (string, error) {
	const digits = 64
	info, err := os.Stat(n.weights)
	if err != nil {
		return "", err
	}
	path, err := filepath.Abs(n.weights)
	if err != nil {
		return "", err
	}
	key := cellcache.KeyOf(fmt.Sprintf("SHA-256 of %q %d %d", path, info.Size(), info.ModTime().UnixNano()))
	if sum := n.cache.Get(key, digits); sum != nil {
		return string(sum), nil
	}
	sum, err := recognise(path, info.Size())
	if sum == "" && err == nil {
		// Weights that are new to the cache are about to be needed, and the checksum takes only one core.
		var loading sync.WaitGroup
		defer loading.Wait()
		loading.Go(func() { _, _ = n.Model(ctx, runtime.GOMAXPROCS(0)-1) }) // a failure comes again at the first photo
		sum, err = hub.SHA256(path)
	}
	if err == nil {
		_ = n.cache.Put(key, []byte(sum)) // it is taken again next time
	}
	return sum, err
}

// recognise returns the SHA-256 of the published weights that have a file's size and CRC-32C, or "".
// That notices damage ten times faster. It would not notice forgery, so downloads get the SHA-256 itself.
func recognise(path string, size int64) (string, error) {
	for _, name := range Names() {
		p, _ := published(name)
		if p.Files[1].Size != size {
			continue
		}
		f, err := os.Open(path)
		if err != nil {
			return "", err
		}
		h := crc32.New(crc32.MakeTable(crc32.Castagnoli))
		_, err = io.Copy(h, f)
		if f.Close(); err != nil || h.Sum32() == p.crc {
			return p.Files[1].Checksum, err
		}
	}
	return "", nil
}
