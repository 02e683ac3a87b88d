package train

import (
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/internal/parallel"
)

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

func newRun(jobs int, seed uint64, memory int64, progress func(Progress)) *job.Run {
	var report func(job.Progress)
	if progress != nil {
		report = func(p job.Progress) { progress(Progress(p)) }
	}
	return job.New(parallel.Jobs(jobs), seed, memory, report)
}
