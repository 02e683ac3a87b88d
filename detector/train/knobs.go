package train

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

var knobs = parseKnobs(os.Getenv("K"))
var t0 = time.Now()

func parseKnobs(s string) map[string]float64 {
	m := map[string]float64{}
	for _, kv := range strings.Split(s, ",") {
		if k, v, ok := strings.Cut(kv, "="); ok {
			m[k], _ = strconv.ParseFloat(v, 64)
		}
	}
	return m
}

func knob(name string, def float64) float64 {
	if v, ok := knobs[name]; ok {
		return v
	}
	return def
}

func debugf(f string, a ...any) {
	if knobs["v"] > 0 {
		fmt.Fprintf(os.Stderr, "[%5.1f] "+f+"\n", append([]any{time.Since(t0).Seconds()}, a...)...)
	}
}
