//go:build purego || !(amd64 || arm64)

package strip

func accelerated() []routines { return nil }
