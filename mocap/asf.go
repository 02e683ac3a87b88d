package mocap

import (
	"slices"
	"strings"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/hierdet/hdet/internal/textfile"
)

// acclaim is what an ASF file says.
type acclaim struct {
	file     string
	skeleton Skeleton
	// bones is keyed by names in lower case.
	bones map[string]*bone
	// lengths were multiplied by scale when they were stored, and angle is the unit of angles in degrees.
	scale, angle float64
}

type bone struct {
	name      string
	line      int
	direction r3.Vec
	length    float64
	// angles give the bone's axes, applied in the order of a word such as "xyz".
	angles r3.Vec
	order  string
	// dof lists the channels as an AMC file does, which is the reverse of a joint's order.
	dof []channel
	// column is where the bone's channels start in a frame's row.
	column   int
	children []*bone
	attached bool
}

// asfReader reads Acclaim's skeleton format.
type asfReader struct {
	scanner
	acclaim  acclaim
	position r3.Vec
	// listed starts with the root, and open is the bone between a begin and its end.
	listed []*bone
	open   *bone
	width  int
}

func parseASF(file string, text []byte) (*acclaim, error) {
	root := &bone{name: "root", order: "xyz", attached: true}
	r := &asfReader{scanner: scanner{file: file, text: text}, listed: []*bone{root}}
	r.acclaim = acclaim{file: file, bones: map[string]*bone{"root": root}, scale: 1, angle: 1}
	for section := ""; r.nextLine(); {
		word := r.keyword()
		if strings.HasPrefix(word, ":") {
			if section = word; r.open != nil {
				r.fail("the bone that begins on line %d has no end", r.open.line)
			}
			word = r.keyword()
		}
		switch {
		case word == "":
		case section == "":
			r.fail("found %.40q where a section of an ASF file, such as :units, should start", word)
		case section == ":units":
			r.units(word)
		case section == ":root":
			r.rootField(word, root)
		case section == ":bonedata":
			r.boneField(word)
		case section == ":hierarchy" && word != "begin" && word != "end":
			r.family(word)
		}
	}
	if len(root.dof) == 0 {
		r.fail("the file has no :root section with an order")
	}
	if r.open != nil {
		r.fail("the bone that begins on line %d has no end", r.open.line)
	}
	r.attach(root, -1, r.position, 1)
	for _, b := range r.listed[1:] {
		if b.column == 0 && r.err == nil {
			r.line = b.line
			r.fail("the :hierarchy does not join the bone %s to the root", b.name)
		}
	}
	return &r.acclaim, r.err
}

func (r *asfReader) units(word string) {
	switch word {
	case "length":
		if r.acclaim.scale = r.number(); r.acclaim.scale < 1e-9 {
			r.fail("the unit of length must be positive")
		}
	case "angle":
		if unit := r.keyword(); strings.HasPrefix(unit, "rad") {
			r.acclaim.angle = 1 / degree
		} else if !strings.HasPrefix(unit, "deg") {
			r.fail("angles are in deg or rad, not %.40q", unit)
		}
	}
}

func (r *asfReader) rootField(word string, root *bone) {
	switch word {
	case "order":
		root.dof = r.freedoms("tx", "ty", "tz", "rx", "ry", "rz")
	case "axis":
		root.order = r.axisOrder()
	case "position":
		r.position = r.vector()
	case "orientation":
		root.angles = r.vector()
	}
}

func (r *asfReader) boneField(word string) {
	b := r.open
	if (b == nil) != (word == "begin") {
		r.fail("found %.40q, but each bone lies between one begin and one end", word)
		return
	}
	switch word {
	case "begin":
		r.open = &bone{line: r.line, order: "xyz", length: -1}
		if r.listed = append(r.listed, r.open); len(r.listed) > mostJoints {
			r.fail("%w", errTooManyJoints)
		}
	case "name":
		b.name = string(r.word())
	case "direction":
		b.direction = r.vector()
	case "length":
		b.length = r.number()
	case "axis":
		b.angles, b.order = r.vector(), r.axisOrder()
	case "dof":
		b.dof = r.freedoms("", "", "", "rx", "ry", "rz")
	case "end":
		key := strings.ToLower(b.name)
		if b.name == "" || b.length < 0 || b.length > 0 && b.direction == (r3.Vec{}) {
			r.fail("the bone that ends here needs a name, a direction and a length")
		} else if r.acclaim.bones[key] != nil {
			r.fail("two bones are named %s", b.name)
		}
		r.acclaim.bones[key], r.open = b, nil
	}
}

// freedoms reads a list of channels, given the name of each that is allowed.
func (r *asfReader) freedoms(names ...string) (list []channel) {
	for r.more() {
		word := r.keyword()
		c := channel(slices.Index(names, word))
		if c < 0 || slices.Contains(list, c) {
			r.fail("the degree of freedom %.40q is repeated or not supported; this line takes %s", word, strings.TrimSpace(strings.Join(names, " ")))
			return nil
		}
		list = append(list, c)
	}
	return list
}

func (r *asfReader) axisOrder() string {
	order := r.keyword()
	if string(slices.Sorted(slices.Values([]byte(order)))) != "xyz" {
		r.fail("found %.40q where an order of axes, such as XYZ, should be", order)
		return "xyz"
	}
	return order
}

// family reads a line of the hierarchy: a parent and its children.
func (r *asfReader) family(name string) {
	for parent := (*bone)(nil); name != ""; name = r.keyword() {
		switch b := r.acclaim.bones[name]; {
		case b == nil:
			r.fail("the :bonedata has no bone %.40q", name)
		case parent == nil:
			parent = b
		case b.attached:
			r.fail("the bone %s already has its place in the hierarchy", b.name)
		default:
			parent.children, b.attached = append(parent.children, b), true
		}
	}
}

// attach adds a bone's joint, and those below it.
func (r *asfReader) attach(b *bone, parent int, offset r3.Vec, depth int) {
	if depth >= textfile.MaxDepth {
		r.fail("the bones are nested deeper than the limit of %d", textfile.MaxDepth)
		return
	}
	j := Joint{Name: b.name, Parent: parent, Offset: offset, channels: slices.Clone(b.dof), axes: identity()}
	slices.Reverse(j.channels)
	for _, letter := range b.order {
		axis := int(letter - 'x')
		j.axes = quat.Mul(about(axis, *component(&b.angles, axis)*r.acclaim.angle*degree), j.axes)
	}
	at, tip := len(r.acclaim.skeleton), r3.Vec{}
	if b.length > 0 {
		tip = r3.Scale(b.length/max(r3.Norm(b.direction), 1e-12), b.direction)
	}
	r.acclaim.skeleton, b.column, r.width = append(r.acclaim.skeleton, j), r.width, r.width+len(b.dof)
	if len(b.children) == 0 {
		r.acclaim.skeleton = append(r.acclaim.skeleton, Joint{Name: b.name + "_end", Parent: at, Offset: tip, End: true})
	}
	for _, child := range b.children {
		r.attach(child, at, tip, depth+1)
	}
}
