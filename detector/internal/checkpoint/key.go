package checkpoint

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/parallel"
)

// Settings are the options that a model depends on. It is a wire type.
type Settings struct {
	Prior   string     `json:"prior"`
	Tree    [][]string `json:"tree"`
	Classes []string   `json:"classes"`
	Mirror  string     `json:"mirror"`
	Turn    string     `json:"turn"`
	// Parts is 0 if their number is left to training, and below that for none.
	Parts  int    `json:"parts"`
	Memory int64  `json:"memory"`
	Seed   uint64 `json:"seed"`
	// Network is the SHA-256 of its weights, or "" for HOG. Cells is 0 if their number is left to training.
	Network string `json:"network,omitempty"`
	Cells   int    `json:"cells,omitempty"`
}

type setting struct{ name, value string }

func (s Settings) list() []setting {
	parts := fmt.Sprint(max(s.Parts, 0))
	if s.Parts == 0 {
		parts = "auto"
	}
	features, cells := "hog", "auto"
	if s.Network != "" {
		features = fmt.Sprintf("the network %.12s", s.Network)
	}
	if s.Cells != 0 {
		cells = fmt.Sprint(s.Cells)
	}
	return []setting{
		{"features", features}, {"cells", cells},
		{"prior", s.Prior}, {"tree", fmt.Sprintf("%q", s.Tree)}, {"classes", fmt.Sprintf("%q", s.Classes)},
		{"mirror", s.Mirror}, {"turn", s.Turn}, {"parts", parts},
		{"memory", fmt.Sprintf("%d bytes", s.Memory)}, {"seed", fmt.Sprint(s.Seed)},
	}
}

// key is everything that the model depends on. It is a wire type.
type key struct {
	Settings Settings  `json:"settings"`
	Classes  []string  `json:"classes"`
	Items    []itemKey `json:"items"`
}

// itemKey has the checksums of a photo's labels and of its file.
type itemKey struct {
	Name    string `json:"name"`
	Labels  uint32 `json:"labels"`
	Picture uint32 `json:"picture"`
}

func newKey(ctx context.Context, jobs int, data *dataset.Dataset, s Settings) (key, error) {
	k := key{Settings: s, Classes: data.Classes, Items: make([]itemKey, len(data.Items))}
	err := parallel.For(ctx, jobs, len(k.Items), func(_, i int) error {
		it := &data.Items[i]
		labels := fmt.Append(nil, it.Unlabelled, it.Stored)
		for _, o := range it.Objects {
			labels = fmt.Appendln(labels, o.Class, o.Box.X, o.Box.Y, o.Box.W, o.Box.H, o.Ignore)
		}
		for c := range data.Classes {
			if !it.Checked(c) {
				labels = binary.AppendUvarint(labels, uint64(c))
			}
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
