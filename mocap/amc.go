package mocap

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/internal/textfile"
)

// amcReader reads Acclaim's motion format.
type amcReader struct {
	scanner
	asf   *acclaim
	clip  Clip
	angle float64
	width int
	// usual lists the bones in the first frame's order, which saves looking most up.
	usual []*bone
	// givenIn holds the last frame that gave each column, from 1. moving counts the bones
	// that have channels, and given those that this frame has listed.
	givenIn       []int
	moving, given int
	// label is the frame's own number, which is on line labelAt.
	label, labelAt int
	scratch        []float32
}

func parseAMC(file string, text []byte, asf *acclaim) (*Clip, error) {
	const inch, usualRate = 0.0254, 120
	r := &amcReader{scanner: scanner{file: file, text: text}, asf: asf, angle: asf.angle, width: asf.skeleton.channels()}
	r.clip = Clip{Skeleton: asf.skeleton, FPS: usualRate, Unit: inch / asf.scale, Source: Source{
		Format: "amc", Skeleton: asf.file, Rate: "assumed, as in the CMU database", Unit: "inches, over the length in the ASF's :units",
	}}
	r.givenIn = make([]int, r.width)
	for _, j := range asf.skeleton {
		r.moving += min(len(j.channels), 1)
	}
	frames := bytes.Count(text, []byte{'\n'})/(r.moving+1) + 1
	r.clip.values = make([]float32, 0, min(frames*r.width, len(text)/2))
	for r.nextLine() {
		switch word := r.word(); {
		case word[0] == ':':
			r.setting(strings.ToLower(string(word)))
		case word[0]-'0' < 10 && !r.more():
			r.startFrame(word)
		case r.clip.frames == 0:
			r.fail("found %.40q where the number of the first frame should be", word)
		default:
			r.bone(word)
		}
	}
	if r.endFrame(); r.clip.frames == 0 {
		r.fail("the file has no frames")
	}
	if r.err != nil {
		return nil, r.err
	}
	clip := r.clip // a pointer into the reader would keep the whole text in memory
	return &clip, nil
}

func (r *amcReader) setting(word string) {
	switch word {
	case ":degrees":
		r.angle = 1
	case ":radians":
		r.angle = 1 / degree
	case ":samples-per-second":
		r.clip.FPS, r.clip.Source.Rate = r.number(), "the file's :SAMPLES-PER-SECOND"
		if err := checkRate(r.clip.FPS); err != nil {
			r.fail("%w", err)
		}
	}
}

func (r *amcReader) startFrame(word []byte) {
	r.endFrame()
	label, err := strconv.Atoi(string(word))
	if err != nil {
		r.fail("%.40q is not a frame's number", word)
	}
	if source := &r.clip.Source; r.clip.frames > 0 && label != r.label+1 && source.Warnings == nil {
		source.Warnings = []string{r.warning(r.line, "frame %d follows frame %d; taking all frames as evenly spaced", label, r.label)}
	}
	r.clip.values = append(r.clip.values, make([]float32, r.width)...)
	r.clip.frames, r.label, r.labelAt, r.given = r.clip.frames+1, label, r.line, 0
}

func (r *amcReader) endFrame() {
	if r.clip.frames == 0 || r.given == r.moving || r.err != nil {
		return
	}
	var missing []string
	for _, j := range r.asf.skeleton {
		if len(j.channels) > 0 && r.givenIn[r.asf.bones[strings.ToLower(j.Name)].column] != r.clip.frames {
			missing = append(missing, j.Name)
		}
	}
	r.line = r.labelAt
	r.fail("frame %d lacks %s, of the skeleton %s", r.label, someNames(missing), r.asf.file)
}

func (r *amcReader) bone(name []byte) {
	var b *bone
	if r.given < len(r.usual) && r.usual[r.given].name == string(name) {
		b = r.usual[r.given]
	} else if b = r.asf.bones[strings.ToLower(string(name))]; b == nil {
		r.fail("the skeleton %s has no bone %.40q", r.asf.file, name)
		return
	}
	if r.scratch = r.numbers(r.scratch[:0]); len(r.scratch) != len(b.dof) {
		r.fail("%s has %s, but the skeleton %s gives it %d", b.name, textfile.Count(len(r.scratch), "number"), r.asf.file, len(b.dof))
	}
	if r.err != nil || len(b.dof) == 0 {
		return
	}
	if r.givenIn[b.column] == r.clip.frames {
		r.fail("frame %d lists %s twice", r.label, b.name)
	}
	if r.givenIn[b.column], r.given = r.clip.frames, r.given+1; r.clip.frames == 1 {
		r.usual = append(r.usual, b)
	}
	row := r.clip.values[(r.clip.frames-1)*r.width+b.column:][:len(b.dof)]
	for i, c := range b.dof {
		if c.turns() {
			row[i] = r.scratch[i] * float32(r.angle)
		} else { // only the root moves, from its place in the ASF
			row[i] = r.scratch[i] + float32(*component(&r.asf.skeleton[0].Offset, c.axis()))
		}
	}
	slices.Reverse(row)
}
