package cli

import (
	"github.com/spf13/pflag"

	"github.com/hierdet/hdet/detector"
)

const fastUsage = "give up some accuracy for about half of the time"

// effortFlags are those that trade a detector's accuracy against its time.
type effortFlags struct{ exact, fast bool }

func (f *effortFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.exact, "exact", false, "give up the shortcuts that trade a little accuracy for speed")
	flags.BoolVar(&f.fast, "fast", false, fastUsage)
}

func (f effortFlags) check() error {
	if f.exact && f.fast {
		return usagef("give --exact or --fast, not both")
	}
	return nil
}

func (f effortFlags) options(threshold float64) detector.Options {
	return detector.Options{Threshold: threshold, Exact: f.exact, Fast: f.fast}
}

// word stands for the flags in the name of a run's shared folder, which must stay the same for --resume.
func (f effortFlags) word() string {
	switch {
	case f.fast:
		return "fast"
	case f.exact:
		return "true"
	}
	return "false"
}
