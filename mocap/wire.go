package mocap

// wireCoder is the JSON of a stored [Coder]. The tags are the file format.
type wireCoder struct {
	Joints []wireJoint `json:"joints"`
	Kept   []int       `json:"kept"`
	Mean   []float64   `json:"mean"`
	Spread []float64   `json:"spread"`
	Mix    []float64   `json:"mix"`
	Unmix  []float64   `json:"unmix"`
}

type wireJoint struct {
	Name   string `json:"name"`
	Parent string `json:"parent"`
}

func (l *layout) wire() wireCoder {
	w := wireCoder{Kept: l.Kept, Mean: l.Mean, Spread: l.Spread, Mix: l.Mix, Unmix: l.Unmix}
	for _, j := range l.Joints {
		w.Joints = append(w.Joints, wireJoint(j))
	}
	return w
}

func (w *wireCoder) layout() layout {
	l := layout{Kept: w.Kept, Mean: w.Mean, Spread: w.Spread, Mix: w.Mix, Unmix: w.Unmix}
	for _, j := range w.Joints {
		l.Joints = append(l.Joints, link(j))
	}
	return l
}
