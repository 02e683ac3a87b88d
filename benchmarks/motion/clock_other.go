//go:build !unix

package main

import "time"

// processorTime falls back on the clock.
func processorTime() time.Duration { return time.Duration(time.Now().UnixNano()) }
