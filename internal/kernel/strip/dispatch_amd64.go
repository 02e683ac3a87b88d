//go:build !purego

package strip

import "golang.org/x/sys/cpu"

var (
	avx2 = routines{
		"AVX2", normaliseAVX2, geluAVX2, projectAVX2, rotateAVX2, quantiseLeftAVX2, quantiseRightAVX2,
		roundAVX2, exponentiateAVX2, weighAVX2, productAVX2,
	}
	avx512 = routines{
		"AVX-512", normaliseAVX512, geluAVX512, projectAVX512, rotateAVX512, quantiseLeftAVX512, quantiseRightAVX512,
		roundAVX512, exponentiateAVX512, weighAVX512, productAVX512,
	}
)

// accelerated lists the assembly that this processor runs, the fastest first.
func accelerated() (sets []routines) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ {
		if cpu.X86.HasAVX512VNNI {
			vnni := avx512
			vnni.name, vnni.product = "AVX-512 VNNI", productVNNI
			sets = append(sets, vnni)
		}
		sets = append(sets, avx512)
	}
	return append(sets, avx2)
}
