package job

import "sync"

// Progress is what package train hands to its caller.
type Progress struct {
	Stage         string
	Done, Total   int
	Fraction      float64
	Note, Warning string
}

// Meter reports progress. Each stage is given its usual share of the run, and each
// step its share of the stage.
type Meter struct {
	report func(Progress)

	mu              sync.Mutex
	now             Progress
	start, stage    float64 // of the run
	stepStart, step float64 // of the stage
}

// Enter starts a stage.
func (m *Meter) Enter(share float64) {
	m.start += m.stage
	m.stage, m.stepStart, m.step = share, 0, 0
}

// Begin starts a step of so many units.
func (m *Meter) Begin(name string, total int, share float64) {
	m.stepStart += m.step
	m.step = share
	m.now = Progress{Stage: name, Total: total}
	m.Advance(0)
}

// Advance counts units as done. Goroutines may call it at once.
func (m *Meter) Advance(units int) {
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

// Finish ends the run.
func (m *Meter) Finish() {
	m.start, m.stage = 1, 0
	m.Advance(0)
}

// Note tells what training has decided or expects.
func (m *Meter) Note(text string) { m.say(Progress{Note: text}) }

func (m *Meter) say(p Progress) {
	if m.report != nil {
		p.Stage, p.Done, p.Total, p.Fraction = m.now.Stage, m.now.Done, m.now.Total, m.now.Fraction
		m.report(p)
	}
}
