package cli

import (
	"strings"
	"testing"
	"time"
)

// meterOutput returns what a reporter shows of 40 steps that take a second each.
func meterOutput(width int, quiet bool) string {
	var out strings.Builder
	var now time.Time
	r := newReporter(&out)
	r.width, r.quiet, r.now = width, quiet, func() time.Time { return now }
	m := r.startMeter()
	for done := 1; done < 40; done++ {
		now = now.Add(time.Second)
		m.count("mining", done, 40)
	}
	m.stop()
	return out.String()
}

func TestMeter(t *testing.T) {
	const lines = " 25% mining 10/40, about 30 s left\n 50% mining 20/40, about 20 s left\n 75% mining 30/40, about 10 s left\n"
	if got := meterOutput(0, false); got != lines {
		t.Errorf("a log got %q", got)
	}
	if got := meterOutput(80, false); strings.Contains(got, "\n") || !strings.Contains(got, "mining 39/40, about 1 s left") {
		t.Errorf("a terminal got %q", got)
	}
	if got := meterOutput(80, true); got != "" {
		t.Errorf("--quiet got %q", got)
	}
}

func TestQuietKeepsWarningsOnOneLineEach(t *testing.T) {
	var out strings.Builder
	r := newReporter(&out)
	r.quiet = true
	r.note("reading")
	r.warn("a\nname\x1b[2J")
	r.unreadable("a.jpg: empty")
	r.unreadable("a.jpg: empty")
	got := out.String()
	if !strings.HasPrefix(got, "warning: a") || !strings.HasSuffix(got, "\ncannot read a.jpg: empty\n") ||
		strings.Count(got, "\n") != 2 || strings.Contains(got, "\x1b") {
		t.Errorf("got %q", got)
	}
}

func TestRoughly(t *testing.T) {
	for d, want := range map[time.Duration]string{0: "1 s", 99 * time.Second: "99 s", 100 * time.Second: "2 min", 125 * time.Minute: "2 h 05 min"} {
		if got := roughly(d); got != want {
			t.Errorf("roughly(%v) = %q, want %q", d, got, want)
		}
	}
}
