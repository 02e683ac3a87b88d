package train

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/hierdet/hdet/internal/parallel"
)

// key is everything that the model depends on.
type key struct {
	Settings settings
	Classes  []string
	Items    []itemKey
}

type itemKey struct {
	Name            string
	Labels, Picture uint32 // checksums
}

func (t *trainer) key(ctx context.Context) (key, error) {
	k := key{Settings: t.settings, Classes: t.data.Classes, Items: make([]itemKey, len(t.data.Items))}
	err := parallel.For(ctx, t.Jobs, len(k.Items), func(_, i int) error {
		it := &t.data.Items[i]
		labels := fmt.Append(nil, it.Unlabelled, it.Stored)
		for _, o := range it.Objects {
			labels = fmt.Appendln(labels, o.Class, o.Box.X, o.Box.Y, o.Box.W, o.Box.H, o.Ignore)
		}
		k.Items[i] = itemKey{it.Name, crc32.ChecksumIEEE(labels), checksum(it.Path)}
		return nil
	})
	return k, err
}

// checksum is 0 for a file that cannot be read; reading the photos will name it.
func checksum(path string) uint32 {
	f, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer func() { _ = f.Close() }()
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, f); err != nil {
		return 0
	}
	return sum.Sum32()
}

// change names the first difference from a later key, or returns "".
func (k key) change(now key) string {
	after := now.Settings.list()
	for i, s := range k.Settings.list() {
		if s.value != after[i].value {
			return fmt.Sprintf("the setting %s was %s and is now %s", s.name, s.value, after[i].value)
		}
	}
	for i, it := range k.Items[:min(len(k.Items), len(now.Items))] {
		switch other := now.Items[i]; {
		case it.Name != other.Name:
			return fmt.Sprintf("the photo %s stands where %s stood", other.Name, it.Name)
		case it.Picture != other.Picture:
			return fmt.Sprintf("the photo %s has changed", it.Name)
		case it.Labels != other.Labels && slices.Equal(k.Classes, now.Classes):
			return fmt.Sprintf("the labels of %s have changed", it.Name)
		}
	}
	switch {
	case len(k.Items) != len(now.Items):
		return fmt.Sprintf("the data set had %d photos and now has %d", len(k.Items), len(now.Items))
	case !slices.Equal(k.Classes, now.Classes):
		return "the data set's classes have changed"
	}
	return ""
}
