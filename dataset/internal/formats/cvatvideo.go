package formats

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/internal/textfile"
)

// maxFrames is the most frames that are taken for background on the word of a file's header.
const maxFrames = 1_000_000

// A cvatFrame is known by its number within its subset. The tasks of a subset are numbered on from each other.
type cvatFrame struct {
	subset string
	number int
}

// addCVATVideo adds the frames of an export for video. Those that no track crosses are background.
func (s *Sheet) addCVATVideo(file string, root, owner *textfile.Element) error {
	frames, meta := map[cvatFrame]*Record{}, root.Child("meta")
	frame := func(key cvatFrame, task *textfile.Element) *Record {
		if frames[key] == nil {
			size := cmp.Or(task.Child("original_size"), meta.Child("original_size"))
			frames[key] = &Record{
				File: file, Ref: fmt.Sprintf("frame_%06d", key.number), Folder: key.subset, Split: SplitNamed(key.subset), Optional: true,
				Width: declaredSize(size.Field("width")), Height: declaredSize(size.Field("height")),
			}
		}
		return frames[key]
	}
	tasks, isProject := []*textfile.Element{owner}, meta.Child("project") != nil
	if isProject {
		tasks = owner.Child("tasks").All("task")
	}
	subsetOf, offsets := map[string]string{}, map[string]int{}
	for _, task := range tasks {
		subset := ""
		if isProject {
			subset = cmp.Or(task.Field("subset"), "default")
		}
		subsetOf[task.Field("id")] = subset
		start, count := declaredSize(task.Field("start_frame")), declaredSize(task.Field("size"))
		step := max(declaredSize(strings.TrimPrefix(task.Field("frame_filter"), "step=")), 1)
		if task.Field("mode") != "annotation" && len(frames)+count <= maxFrames {
			for i := range count {
				frame(cvatFrame{subset, offsets[subset] + start + i*step}, task)
			}
		}
		offsets[subset] += start + step*count
	}
	for _, track := range root.All("track") {
		subset := ""
		if isProject {
			subset = cmp.Or(track.Field("subset"), subsetOf[track.Field("task_id")], "default")
		}
		if track.Child("track") != nil {
			s.note(file, track.Line, shapeDropped, "the skeleton of %q encloses no object", track.Field("label"))
			continue
		}
		for _, shape := range track.Children {
			if shape.Name == "attribute" {
				continue
			}
			n, err := strconv.Atoi(shape.Field("frame"))
			if err != nil {
				return Flaw(file, shape.Line, "<%s> in a track has no frame number", shape.Name)
			}
			if isSet(shape.Field("outside")) {
				continue
			}
			r := frame(cvatFrame{subset, n}, owner)
			r.Line, r.Optional = cmp.Or(r.Line, shape.Line), false
			if err := s.addCVATShape(r, shape, track.Field("label")); err != nil {
				return err
			}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(frames), func(a, b cvatFrame) int {
		return cmp.Or(cmp.Compare(a.subset, b.subset), cmp.Compare(a.number, b.number))
	}) {
		s.Records = append(s.Records, *frames[key])
	}
	return nil
}
