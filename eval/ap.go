package eval

// Protocol names a way of turning matches into average precision.
type Protocol string

// The protocols, as the package's documentation defines them.
const (
	VOC12 Protocol = "voc12"
	VOC07 Protocol = "voc07"
)

// point is the state of a precision-recall curve just after a hit.
type point struct {
	hits      int
	precision float64
}

// curve is the precision-recall curve of one class. Its memory is reused.
type curve struct {
	points []point
	boxes  int
}

// trace sets c to the curve of m when picture i is counted copies[i] times.
func (c *curve) trace(m *matches, copies []int) {
	c.points, c.boxes = c.points[:0], 0
	for _, image := range m.boxes {
		c.boxes += copies[image]
	}
	hits, all := 0, 0
	for _, o := range m.ranked {
		if hits == c.boxes {
			break
		}
		n := copies[o.image]
		all += n
		if o.hit && n > 0 {
			hits += n
			c.points = append(c.points, point{hits, float64(hits) / float64(all)})
		}
	}
	for i := len(c.points) - 2; i >= 0; i-- {
		c.points[i].precision = max(c.points[i].precision, c.points[i+1].precision)
	}
}

// ap returns the average precision of a curve that has boxes.
func (c *curve) ap(protocol Protocol) float64 {
	sum := 0.0
	if protocol == VOC07 {
		tenths := 0 // recall is compared in integers, so that 3 of 10 reaches 0.3
		for _, p := range c.points {
			for ; tenths*c.boxes <= 10*p.hits; tenths++ {
				sum += p.precision
			}
		}
		return sum / 11
	}
	before := 0
	for _, p := range c.points {
		sum += float64(p.hits-before) * p.precision
		before = p.hits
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
