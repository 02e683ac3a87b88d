package mocap

import "gonum.org/v1/gonum/spatial/r3"

// wireCoder is the JSON of a stored [Coder]. The tags are the file format.
type wireCoder struct {
	Joints []wireJoint `json:"joints"`
	Kept   []int       `json:"kept"`
	Mean   []float64   `json:"mean"`
	Spread []float64   `json:"spread"`
	Mix    []float64   `json:"mix"`
	Unmix  []float64   `json:"unmix"`

	Body       []wireBone   `json:"body,omitempty"`
	Parts      []int        `json:"parts,omitempty"`
	Guessed    bool         `json:"guessed,omitempty"`
	Near       [][3]float64 `json:"near,omitempty"`
	Covariance []float64    `json:"covariance,omitempty"`
}

type wireBone struct {
	Name   string     `json:"name"`
	Parent int        `json:"parent"`
	Offset [3]float64 `json:"offset"`
	End    bool       `json:"end"`
}

func toWire(v r3.Vec) [3]float64   { return [3]float64{v.X, v.Y, v.Z} }
func fromWire(v [3]float64) r3.Vec { return r3.Vec{X: v[0], Y: v[1], Z: v[2]} }

type wireJoint struct {
	Name   string `json:"name"`
	Parent string `json:"parent"`
}

func (l *layout) wire() wireCoder {
	w := wireCoder{Kept: l.Kept, Mean: l.Mean, Spread: l.Spread, Mix: l.Mix, Unmix: l.Unmix, Covariance: l.Covariance}
	if l.Body.Skeleton != nil {
		w.Parts, w.Guessed = l.Body.parts[:], l.Body.guessed
	}
	for _, j := range l.Body.Skeleton {
		w.Body = append(w.Body, wireBone{j.Name, j.Parent, toWire(j.Offset), j.End})
	}
	for _, v := range l.Near {
		w.Near = append(w.Near, toWire(v))
	}
	for _, j := range l.Joints {
		w.Joints = append(w.Joints, wireJoint(j))
	}
	return w
}

func (w *wireCoder) layout() layout {
	l := layout{Kept: w.Kept, Mean: w.Mean, Spread: w.Spread, Mix: w.Mix, Unmix: w.Unmix, Covariance: w.Covariance}
	l.Body.guessed = w.Guessed
	copy(l.Body.parts[:], w.Parts)
	for _, j := range w.Body {
		l.Body.Skeleton = append(l.Body.Skeleton, Joint{Name: j.Name, Parent: j.Parent, Offset: fromWire(j.Offset), End: j.End})
	}
	for _, v := range w.Near {
		l.Near = append(l.Near, fromWire(v))
	}
	for _, j := range w.Joints {
		l.Joints = append(l.Joints, link(j))
	}
	return l
}
