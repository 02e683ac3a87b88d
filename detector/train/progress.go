package train

import (
	"path/filepath"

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

// part returns the options of a run that is a share of the whole.
func (o Options) part(start, share float64) Options {
	if report := o.Progress; report != nil {
		o.Progress = func(p Progress) {
			p.Fraction = start + share*p.Fraction
			report(p)
		}
	}
	return o
}

// trial returns the options of a run whose model is not kept. It shows only as steps with some prefix.
func (o Options) trial(prefix string) Options {
	if report := o.Progress; report != nil {
		o.Progress = func(p Progress) {
			if p.Note == "" && p.Warning == "" {
				p.Stage = prefix + ": " + p.Stage
				report(p)
			}
		}
	}
	return o
}

// within returns the options of a run whose checkpoints lie in a folder of their own.
func (o Options) within(folder string) Options {
	if o.Checkpoints != "" {
		o.Checkpoints = filepath.Join(o.Checkpoints, folder)
	}
	return o
}
