package mocap

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/hierdet/hdet/internal/textfile"
)

// bvhReader reads Biovision's hierarchy format.
type bvhReader struct {
	scanner
	clip Clip
}

func parseBVH(file string, text []byte, options Options) (*Clip, error) {
	r := &bvhReader{scanner: scanner{file: file, text: text}, clip: Clip{Source: Source{Format: "bvh", Unit: "BVH states none"}}}
	r.expect("HIERARCHY")
	r.expect("ROOT")
	r.joint(-1, false, 1)
	if word := r.token(); word == "root" {
		r.fail("a second ROOT starts here; export one skeleton to each file")
	} else if word != "motion" {
		r.unexpected(word, "MOTION")
	}
	r.expect("Frames")
	r.skipColon()
	declared, declaredAt := r.number(), r.line
	r.expect("Frame")
	r.expect("Time")
	r.skipColon()
	r.rate(options)
	r.rows()
	if r.err != nil {
		return nil, r.err
	}
	if declared != float64(r.clip.frames) {
		r.clip.Source.Warnings = []string{r.warning(declaredAt, "the file declares %.0f frames but has %s; using the rows", declared, textfile.Count(r.clip.frames, "row"))}
	}
	clip := r.clip // a pointer into the reader would keep the whole text in memory
	return &clip, nil
}

// token returns the next word in lower case, from any line. Braces and colons need no space around them.
func (r *bvhReader) token() string {
	if !r.more() && !r.nextLine() {
		return ""
	}
	n := 1
	for n < len(r.rest) && r.rest[n] > ' ' && !bytes.ContainsAny(r.rest[n-1:n+1], "{}:") {
		n++
	}
	word := strings.ToLower(string(r.rest[:n]))
	r.rest = r.rest[n:]
	return word
}

func (r *bvhReader) skipColon() {
	if r.more() && r.rest[0] == ':' {
		r.rest = r.rest[1:]
	}
}

func (r *bvhReader) unexpected(word, wanted string) {
	if word == "" {
		r.fail("the file ends where %s should be", wanted)
	}
	r.fail("found %.40q where %s should be", word, wanted)
}

func (r *bvhReader) expect(wanted string) {
	if word := r.token(); !strings.EqualFold(word, wanted) {
		r.unexpected(word, wanted)
	}
}

// joint reads from a joint's name, which may hold spaces, to its closing brace.
func (r *bvhReader) joint(parent int, end bool, depth int) {
	name, _, _ := bytes.Cut(r.rest, []byte{'{'})
	r.rest = r.rest[len(name):]
	at, j := len(r.clip.Skeleton), Joint{Name: textfile.Name(string(name)), Parent: parent, End: end}
	if end {
		j.Name = r.clip.Skeleton[parent].Name + "_end"
	}
	switch r.clip.Skeleton = append(r.clip.Skeleton, j); {
	case j.Name == "":
		r.fail("the joint has no name")
	case depth > textfile.MaxDepth:
		r.fail("the joints are nested deeper than the limit of %d", textfile.MaxDepth)
	case at >= mostJoints && (at >= 2*mostJoints || r.clip.Skeleton.Count() > mostJoints):
		r.fail("%w", errTooManyJoints)
	}
	r.expect("{")
	for placed := false; r.err == nil; {
		switch word := r.token(); {
		case word == "offset" && !placed:
			r.clip.Skeleton[at].Offset, placed = r.vector(), true
		case !placed && word != "channels":
			r.unexpected(word, "the OFFSET of "+j.Name)
		case word == "}":
			return
		case end:
			r.unexpected(word, "the End Site's }")
		case word == "channels" && r.clip.Skeleton[at].channels == nil && at == len(r.clip.Skeleton)-1:
			r.clip.Skeleton[at].channels = r.channels()
		case word == "joint" || word == "end":
			r.joint(at, word == "end", depth+1)
		default:
			r.unexpected(word, "JOINT, End Site or the } of "+j.Name)
		}
	}
}

func (r *bvhReader) channels() []channel {
	count, list := r.number(), []channel{}
	if count < 0 || count > 6 || count != math.Trunc(count) {
		r.fail("a joint has 0 to 6 channels, of position and rotation, but this one declares %g", count)
	}
	for len(list) < int(count) && r.err == nil {
		word, c := r.token(), channel(0)
		for c < 6 && !strings.EqualFold(word, c.String()) {
			c++
		}
		if c == 6 {
			r.unexpected(word, "a channel such as Xposition or Zrotation")
		} else if slices.Contains(list, c) {
			r.fail("the channel %s is listed twice", c)
		}
		list = append(list, c)
	}
	return list
}

// rate reads the frame time. Writers round it, so 0.0333 stands for 30 frames a second.
func (r *bvhReader) rate(options Options) {
	r.clip.FPS, r.clip.Source.Rate = 1/r.number(), "the file's Frame Time"
	if whole := math.Round(r.clip.FPS); math.Abs(1/whole-1/r.clip.FPS) < 4e-5 && !isVideoRate(r.clip.FPS) {
		r.clip.FPS = whole
	}
	if options.FPS == 0 && checkRate(r.clip.FPS) != nil {
		r.fail("the Frame Time must be from 0.0001 to 2 seconds; mend it, or give the rate with --fps")
	}
}

// isVideoRate tells 29.97 and its like from a rounded 30.
func isVideoRate(fps float64) bool { return math.Abs(fps*1.001/math.Round(fps)-1) < 1e-4 && fps < 125 }

func (r *bvhReader) rows() {
	c, width := &r.clip, r.clip.Skeleton.channels()
	if r.more() {
		r.unexpected(r.token(), "the end of the line")
	}
	c.values = make([]float32, 0, min((bytes.Count(r.text, []byte{'\n'})+1)*width, len(r.text)/2+1))
	for ; r.nextLine(); c.frames++ {
		if c.values = r.numbers(c.values); len(c.values) != (c.frames+1)*width {
			r.fail("the row has %s, but the joints have %s", textfile.Count(len(c.values)-c.frames*width, "number"), textfile.Count(width, "channel"))
		}
	}
	if c.frames == 0 {
		r.fail("the file has no frames")
	}
}
