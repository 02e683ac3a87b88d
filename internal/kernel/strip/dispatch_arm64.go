//go:build !purego

package strip

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

var neon = routines{
	"NEON", normaliseNEON, geluNEON, projectNEON, rotateNEON, quantiseLeftNEON, quantiseRightNEON,
	roundNEON, exponentiateNEON, weighNEON, productNEON,
}

// accelerated lists the assembly that this processor runs, the fastest first.
func accelerated() []routines {
	if !cpu.ARM64.HasASIMDDP && runtime.GOOS != "darwin" { // every Mac with an Arm processor has it
		return []routines{neon}
	}
	dot := neon
	dot.name, dot.product = "NEON with dot products", productDot
	return []routines{dot, neon}
}
