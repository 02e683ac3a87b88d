package eval

// Protocol names a way of turning detections into average precision.
type Protocol string

// The protocols, as the package's documentation defines them.
const (
	VOC12 Protocol = "voc12"
	VOC07 Protocol = "voc07"
	COCO  Protocol = "coco"
	LVIS  Protocol = "lvis"
)

// Label returns the protocol's name with its overlaps, to stand beside a figure.
func (p Protocol) Label() string {
	if p.likeCOCO() {
		return string(p) + ", IoU 0.50:0.95"
	}
	return string(p) + ", IoU 0.5"
}

func (p Protocol) likeCOCO() bool { return p == COCO || p == LVIS }

// overlaps returns the number of least overlaps at which a protocol matches.
func (p Protocol) overlaps() int {
	if p.likeCOCO() {
		return cocoOverlaps
	}
	return 1
}

// A tally is all that a class's AP depends on. Matching never crosses pictures, so it holds
// for any resampling of them. Most detections are false alarms at every overlap; those
// are kept apart, so that they are counted once for all overlaps.
type tally struct {
	boxes  []int32 // the picture of each box that should be found
	alarms []int32 // the picture of each plain false alarm, best score first
	others []verdict
}

// A verdict has bit t set where a detection is a hit, or is left out, at the t-th overlap.
type verdict struct {
	image        int32
	alarmsBefore int32
	hit, skip    uint16
}

// add takes the next detection in order of score.
func (t *tally) add(image int32, hit, skip uint16) {
	if hit|skip == 0 {
		t.alarms = append(t.alarms, image)
	} else {
		t.others = append(t.others, verdict{image, int32(len(t.alarms)), hit, skip})
	}
}

// point is the state of a precision-recall curve just after a hit.
type point struct {
	hits      int
	precision float64
}

// curve is the precision-recall curve of one class. Its memory is reused.
type curve struct {
	points []point
	boxes  int
	alarms []int // the plain false alarms before each of the other detections
}

// weigh prepares for [curve.trace], with picture i counted copies[i] times.
func (c *curve) weigh(t *tally, copies []int32) {
	c.alarms, c.boxes = c.alarms[:0], 0
	for _, image := range t.boxes {
		c.boxes += int(copies[image])
	}
	if c.boxes == 0 {
		return
	}
	sum, from := 0, int32(0)
	for _, v := range t.others {
		for _, image := range t.alarms[from:v.alarmsBefore] {
			sum += int(copies[image])
		}
		c.alarms, from = append(c.alarms, sum), v.alarmsBefore
	}
}

// trace sets c to the curve at one overlap.
func (c *curve) trace(t *tally, copies []int32, overlap int) {
	c.points = c.points[:0]
	hits, all, bit := 0, 0, uint16(1)<<overlap
	for i, v := range t.others {
		n := int(copies[v.image])
		if n == 0 || v.skip&bit != 0 {
			continue
		}
		if all += n; v.hit&bit != 0 {
			hits += n
			c.points = append(c.points, point{hits, float64(hits) / float64(all+c.alarms[i])})
		}
	}
	best := 0.0
	for i := len(c.points) - 1; i >= 0; i-- {
		if p := &c.points[i].precision; *p > best {
			best = *p
		} else {
			*p = best
		}
	}
}

// measure returns a class's AP and recall, averaged over the protocol's overlaps, unless it has no boxes.
func (c *curve) measure(t *tally, copies []int32, protocol Protocol) (ap, recall float64, ok bool) {
	if c.weigh(t, copies); c.boxes == 0 {
		return 0, 0, false
	}
	n := protocol.overlaps()
	for overlap := range n {
		c.trace(t, copies, overlap)
		ap, recall = ap+c.ap(protocol), recall+c.recall()
	}
	return ap / float64(n), recall / float64(n), true
}

// ap returns the average precision of a curve that has boxes.
func (c *curve) ap(protocol Protocol) float64 {
	sum, step := 0.0, 0
	switch protocol {
	case VOC07:
		for _, p := range c.points {
			// Recall is compared in integers, so that 3 of 10 reaches 0.3.
			for ; step*c.boxes <= 10*p.hits; step++ {
				sum += p.precision
			}
		}
		return sum / 11
	case COCO, LVIS:
		for _, p := range c.points {
			// Here it is compared in floating point, as published figures were: 35 of 100 falls short of 35 x 0.01.
			for recall := float64(p.hits) / float64(c.boxes); step <= 100 && float64(step)*0.01 <= recall; step++ {
				sum += p.precision
			}
		}
		return sum / 101
	}
	for _, p := range c.points {
		sum += float64(p.hits-step) * p.precision
		step = p.hits
	}
	return sum / float64(c.boxes)
}

// recall returns the share of the boxes that are found at any score.
func (c *curve) recall() float64 {
	if len(c.points) == 0 {
		return 0
	}
	return float64(c.points[len(c.points)-1].hits) / float64(c.boxes)
}
