// Package kernel holds the inner loops of hdet: vector and matrix arithmetic, the
// dense correlation of filters with byte features, and the row operations of
// resampling and of HOG.
//
// Every kernel has a twin in plain Go, named with the suffix Go, which defines
// what it computes. On amd64 processors with AVX2 and FMA, generated assembly
// runs in its place, with AVX-512, if present, for products and the integer scans. On arm64,
// NEON does so for the kernels that take most of the time.
// The build tag purego leaves the assembly out. Integer kernels match
// their twins bit for bit, and floating-point ones up to the order of additions.
//
// Kernels run on the calling goroutine, give the same result on every call and
// allocate nothing once their pooled scratch has grown. Arguments whose sizes
// disagree are a mistake of the caller's and cause a panic.
package kernel

//go:generate go run -C gen . -out ../avx2_amd64.s -stubs ../avx2_amd64.go -pkg kernel
//go:generate go run -C gen ./neon
//go:generate go run -C gen ./edges
