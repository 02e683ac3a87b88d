package mocap

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/span"
	"github.com/hierdet/hdet/internal/textfile"
)

// Options supply what a file leaves out, or overrule it. The zero value works.
type Options struct {
	// Skeleton is the ASF file of an AMC clip. By default it is sought in the clip's folder
	// and the two above.
	Skeleton string
	// FPS is the rate at which the clip was recorded. An AMC file that states none gets 120.
	FPS float64
	// Unit is the length of the file's unit in metres.
	Unit float64
	// Joints is a table of lines such as "Bone7 = left forearm", which overrules how [Clip.Parts]
	// are found. By default it is any joints.txt in the clip's folder or the two above.
	Joints string
}

// nearbyFolders are where the files that go with a clip are sought.
var nearbyFolders = []string{".", "..", "../.."}

// Source tells how a clip was read.
type Source struct {
	// Format is "bvh" or "amc", and Skeleton the path of the latter's ASF file.
	Format, Skeleton string
	// Rate and Unit say in words where those came from.
	Rate, Unit string
	// Warnings name the file and the line of each flaw that was overcome.
	Warnings []string
}

// Load reads a BVH or an AMC file, which it tells apart by content. An error names the file,
// the line and the cause. FILE#2-5 names its seconds from 2 to 5, FILE#2- all after 2, and
// FILE#0-60% a share of it.
func Load(path string, options Options) (*Clip, error) {
	c, err := loadWhole(span.Trim(path), options)
	if err != nil || span.Trim(path) == path {
		return c, err
	}
	if c, err = c.Cut(span.Seconds(path, c.Seconds())); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func loadWhole(path string, options Options) (*Clip, error) {
	if err := checkRate(options.FPS); options.FPS != 0 && err != nil {
		return nil, err
	}
	if !(options.Unit >= 0 && options.Unit < 1e9) {
		return nil, errors.New("a unit's length must be positive")
	}
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	var c *Clip
	start := scanner{file: path, text: text}
	start.nextLine()
	switch word := start.keyword(); {
	case word == "":
		return nil, fmt.Errorf("%s: the file is empty", path)
	case slices.Contains([]string{":version", ":name", ":units", ":documentation", ":root"}, word):
		return nil, fmt.Errorf("%s: this is an ASF skeleton, which has no motion; name an AMC file", path)
	case word[0] == ':' || word[0]-'0' < 10 || word != "hierarchy" && strings.EqualFold(filepath.Ext(path), ".amc"):
		c, err = loadAMC(path, text, options.Skeleton)
	default:
		c, err = parseBVH(path, text, options)
	}
	if err != nil {
		return nil, err
	}
	if options.FPS != 0 {
		c.FPS, c.Source.Rate = options.FPS, "as given"
	}
	if options.Unit != 0 {
		c.Unit, c.Source.Unit = options.Unit, "as given"
	}
	table, err := readTable(options.Joints, path, c.Skeleton)
	if err != nil {
		return nil, err
	}
	c.rig = newRig(c, table)
	return c, nil
}

func loadAMC(path string, text []byte, skeleton string) (_ *Clip, err error) {
	if skeleton == "" {
		if skeleton, err = findSkeleton(path); err != nil {
			return nil, err
		}
	}
	asfText, err := textfile.Read(skeleton)
	if err != nil {
		return nil, err
	}
	asf, err := parseASF(skeleton, asfText)
	if err != nil {
		return nil, err
	}
	return parseAMC(path, text, asf)
}

// findSkeleton goes up from a clip's folder. For 07_01.amc it takes 07_01.asf, or else 07.asf,
// or else the only ASF file of the nearest folder that has any.
func findSkeleton(clip string) (string, error) {
	const advice = "name it with --skeleton, which `hdet mocap convert` takes"
	stem := func(path string) string {
		return strings.ToLower(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	}
	var nearest []string
	for _, up := range nearbyFolders {
		dir := filepath.Join(filepath.Dir(clip), up)
		entries, _ := os.ReadDir(dir) // a folder that cannot be listed offers nothing
		var found []string
		best := ""
		for _, e := range entries {
			if !strings.EqualFold(filepath.Ext(e.Name()), ".asf") || filetree.IsJunk(e.Name()) {
				continue
			}
			path := filepath.Join(dir, e.Name())
			if found = append(found, path); strings.HasPrefix(stem(clip)+"_", stem(path)+"_") && len(path) > len(best) {
				best = path
			}
		}
		if best != "" && len(nearest) != 1 {
			return best, nil
		}
		if nearest == nil {
			nearest = found
		}
	}
	switch len(nearest) {
	case 0:
		return "", fmt.Errorf("%s: found no ASF skeleton in its folder or the two above; put it there, or %s", clip, advice)
	case 1:
		return nearest[0], nil
	}
	return "", fmt.Errorf("%s: its skeleton could be any of %s; name it after the clip, or %s", clip, someNames(nearest), advice)
}
