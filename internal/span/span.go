// Package span reads the endings that name a part of a clip. FILE#2-5 is its seconds from 2 to 5,
// FILE#2- all after 2, and FILE#0-60% a share of it.
package span

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

var pattern = regexp.MustCompile(`#(\d+(?:\.\d+)?)-(\d+(?:\.\d+)?)?(%?)$`)

// Trim returns a name without its span.
func Trim(name string) string {
	if !strings.Contains(name, "#") {
		return name
	}
	return pattern.ReplaceAllString(name, "")
}

// Seconds returns where a name's span starts and ends in a clip of some length, or 0 and +Inf if it has none.
func Seconds(name string, length float64) (from, to float64) {
	parts, to := pattern.FindStringSubmatch(name), math.Inf(1)
	if parts == nil {
		return 0, to
	}
	if from, _ = strconv.ParseFloat(parts[1], 64); parts[2] != "" { // the pattern has checked both
		to, _ = strconv.ParseFloat(parts[2], 64)
	}
	if parts[3] != "" {
		return from / 100 * length, to / 100 * length
	}
	return from, to
}
