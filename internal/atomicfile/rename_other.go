//go:build !windows

package atomicfile

func isPassing(error) bool { return false }
