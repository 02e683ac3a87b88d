package formats

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/textfile"
)

// looksLikeTrack reports whether a row has a frame, a track's number and a box in pixels.
func looksLikeTrack(v []float64) bool {
	return len(v) >= 6 && len(v) <= 10 && v[0] == math.Trunc(v[0]) && v[1] == math.Trunc(v[1]) && max(v[4], v[5]) > maxFraction
}

func motClasses() map[int]string {
	return map[int]string{
		1: "pedestrian", 2: "person on vehicle", 3: "car", 4: "bicycle", 5: "motorbike", 6: "non-motorized vehicle", 7: "static person",
		8: "distractor", 9: "occluder", 10: "occluder on the ground", 11: "occluder full", 12: "reflection", 13: "crowd",
	}
}

var sequenceSetting = regexp.MustCompile(`(?m)^\s*(imDir|imWidth|imHeight)\s*=(.*)$`)

// ReadMOT reads a sequence's gt/gt.txt. MOTChallenge counts pixels from 1. CVAT counts
// from 0, and is known by the labels.txt that it writes beside the file.
func ReadMOT(file string, text []byte) (*Sheet, error) {
	s, names, origin := &Sheet{Format: "mot"}, motClasses(), 1.0
	home, _ := filepath.Abs(filepath.Dir(file)) // only its last names are wanted
	sequence := filepath.Dir(file)
	if strings.EqualFold(filepath.Base(home), "gt") {
		sequence, home = filepath.Join(sequence, ".."), filepath.Dir(home)
	}
	if own, err := ReadYOLOConfig(filepath.Join(filepath.Dir(file), "labels.txt")); err == nil {
		names, origin = map[int]string{}, 0
		for i := range len(own.Names) {
			names[i+1], s.Categories = own.Names[i], append(s.Categories, Category{Name: own.Names[i], ID: Numbered(i + 1)})
		}
	}
	settings := map[string]string{"imDir": "img1"}
	info, _ := textfile.Read(filepath.Join(sequence, "seqinfo.ini")) // it may be absent
	for _, match := range sequenceSetting.FindAllStringSubmatch(string(info), -1) {
		settings[match[1]] = strings.Trim(match[2], " \t\"'")
	}
	frames := frameList{
		dir: filepath.Join(sequence, settings["imDir"]), name: path.Join(filepath.Base(home), settings["imDir"]), digits: 6,
		blank: Record{File: file, Width: declaredSize(settings["imWidth"]), Height: declaredSize(settings["imHeight"])},
	}
	return s, frames.read(s, text, func(v []float64, line int) (Label, error) {
		l, class := Label{Line: line, Object: Object{Box: imaging.Box{X: v[0] - origin, Y: v[1] - origin, W: v[2], H: v[3]}}}, 1
		// With ten columns, as in 2015, the last three are a place in the world.
		if (len(v) == 6 || len(v) == 7) && v[5] > 0 {
			class = int(v[5])
		}
		if l.Class = names[class]; l.Class == "" {
			return l, fmt.Errorf("class %d has no name; list the names in labels.txt beside the file", class)
		}
		l.Ignore, l.Truncated = len(v) > 4 && v[4] == 0, len(v) == 7 && v[6] >= 0 && v[6] < 1
		// The benchmark forgives a detection on what looks like a pedestrian.
		if l.Ignore && origin == 1 && slices.Contains([]int{2, 7, 8, 12, 13}, class) {
			l.Object = region(l.Box)
		}
		return l, nil
	})
}

// visDroneFrames returns the folder of the frames that a file of VisDrone's video tasks labels.
func visDroneFrames(file string) string {
	return filepath.Join(filepath.Dir(file), "..", "sequences", strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
}

// ReadVisDroneVideo reads a sequence of VisDrone's video tasks.
func ReadVisDroneVideo(file string, text []byte) (*Sheet, error) {
	s, dir := newVisDroneSheet(), visDroneFrames(file)
	frames := frameList{dir: dir, name: filepath.Base(dir), digits: 7, blank: Record{File: file}}
	return s, frames.read(s, text, visDroneLabel)
}

// A frameList is a folder of a video's frames, which are numbered from 1.
type frameList struct {
	dir, name string
	digits    int // in a frame's usual name
	blank     Record
}

// pictures returns the frames by the numbers that are their names, or else by their order.
func (f *frameList) pictures() map[int]string {
	entries, _ := os.ReadDir(f.dir) // without it, the frames are looked for under their usual names
	byName, byOrder := map[int]string{}, map[int]string{}
	for _, entry := range entries {
		if name := entry.Name(); filetree.IsPicture(name) && !filetree.IsJunk(name) {
			byOrder[len(byOrder)+1] = name
			if n, err := strconv.Atoi(strings.TrimSuffix(name, filepath.Ext(name))); err == nil {
				byName[n] = name
			}
		}
	}
	if len(byName) == len(byOrder) && byName[0] == "" {
		return byName
	}
	return byOrder
}

// read gives s a record for each frame. label is given the numbers that follow a line's frame and track.
func (f *frameList) read(s *Sheet, text []byte, label func(v []float64, line int) (Label, error)) error {
	frames := map[int]*Record{}
	for n, name := range f.pictures() {
		frames[n] = new(f.blank)
		frames[n].Ref, frames[n].Dir = path.Join(f.name, name), f.dir
	}
	err := eachNumberRow(f.blank.File, text, func(number int, v []float64) error {
		if len(v) < 6 {
			return fmt.Errorf("the line has %d numbers, and needs a frame, a track and a box", len(v))
		}
		l, err := label(v[2:], number)
		n := int(v[0])
		if frames[n] == nil {
			frames[n] = new(f.blank)
			frames[n].Ref, frames[n].Line = path.Join(f.name, fmt.Sprintf("%0*d", f.digits, n)), number
		}
		frames[n].Labels = append(frames[n].Labels, l)
		return err
	})
	for _, n := range slices.Sorted(maps.Keys(frames)) {
		s.Records = append(s.Records, *frames[n])
	}
	return err
}
