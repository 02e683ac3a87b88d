package items

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/mocap"
)

// IsClip reports whether an item is a motion clip.
func IsClip(item *dataset.Example) bool {
	extension := strings.ToLower(filepath.Ext(item.Path))
	return extension == ".bvh" || extension == ".amc"
}

// Part returns the item that is a clip from one percentage of its length up to another.
func Part(item dataset.Example, from, to int) dataset.Example {
	item.Name += fmt.Sprintf("#%d-%d%%", from, to)
	return item
}

var spanPattern = regexp.MustCompile(`#(\d+(?:\.\d+)?)-(\d+(?:\.\d+)?)?(%?)$`)

// LoadClip reads a clip. FILE#2-5 names its seconds from 2 to 5, FILE#2- all after 2, and
// FILE#0-60% a share of it.
func LoadClip(path string, options mocap.Options) (*mocap.Clip, error) {
	span := spanPattern.FindStringSubmatch(path)
	if span == nil {
		return mocap.Load(path, options)
	}
	c, err := mocap.Load(strings.TrimSuffix(path, span[0]), options)
	if err != nil {
		return nil, err
	}
	from, _ := strconv.ParseFloat(span[1], 64) // the pattern has checked both
	to, _ := strconv.ParseFloat(span[2], 64)
	if span[2] == "" {
		to = math.Inf(1)
	}
	if span[3] != "" {
		from, to = from/100*c.Seconds(), to/100*c.Seconds()
	}
	if c, err = c.Cut(from, to); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}
