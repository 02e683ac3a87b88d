package train

import "sync"

// Progress tells how far training has come.
type Progress struct {
	// Stage names the present step, of whose Total units Done are finished.
	Stage       string
	Done, Total int
	// Fraction estimates the share of the whole run that is over.
	Fraction float64
	// Note, if set, is something that training has decided or expects, and Warning is
	// one of [Result.Warnings] as soon as it is known. Each is given once.
	Note, Warning string
}

// meter reports progress. Each stage is given its usual share of the run, and each
// step its share of the stage.
type meter struct {
	report func(Progress)

	mu              sync.Mutex
	now             Progress
	start, stage    float64 // of the run
	stepStart, step float64 // of the stage
}

func (m *meter) enter(share float64) {
	m.start += m.stage
	m.stage, m.stepStart, m.step = share, 0, 0
}

func (m *meter) begin(name string, total int, share float64) {
	m.stepStart += m.step
	m.step = share
	m.now = Progress{Stage: name, Total: total}
	m.advance(0)
}

func (m *meter) advance(units int) {
	if m.report == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now.Done += units
	within := min(1, m.stepStart+m.step*float64(m.now.Done)/float64(max(m.now.Total, 1)))
	m.now.Fraction = min(1, m.start+m.stage*within)
	m.report(m.now)
}

func (m *meter) finish() {
	m.start, m.stage = 1, 0
	m.advance(0)
}

// say passes on a note or a warning.
func (m *meter) say(p Progress) {
	if m.report != nil {
		p.Stage, p.Done, p.Total, p.Fraction = m.now.Stage, m.now.Done, m.now.Total, m.now.Fraction
		m.report(p)
	}
}

func (m *meter) note(text string) { m.say(Progress{Note: text}) }
