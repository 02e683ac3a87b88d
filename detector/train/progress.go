package train

import "sync"

// Progress tells how far training has come.
type Progress struct {
	// Stage names the present step, of whose Total units Done are finished.
	Stage       string
	Done, Total int
	// Fraction estimates the share of the whole run that is over.
	Fraction float64
}

// meter reports progress. Each step is given its usual share of the run.
type meter struct {
	report func(Progress)

	mu          sync.Mutex
	now         Progress
	base, share float64
}

func (m *meter) begin(stage string, total int, share float64) {
	m.base += m.share
	m.share = share
	m.now = Progress{Stage: stage, Total: total}
	m.advance(0)
}

func (m *meter) advance(units int) {
	if m.report == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now.Done += units
	m.now.Fraction = min(1, m.base+m.share*float64(m.now.Done)/float64(max(m.now.Total, 1)))
	m.report(m.now)
}
