package cli

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/hierdet/hdet/internal/textfile"
)

// logInterval is the time between lines of progress where stderr is not a terminal.
const logInterval = 10 * time.Second

// reporter owns stderr. It is safe for concurrent use.
type reporter struct {
	w     io.Writer
	width int // of the terminal, or 0 if w is none
	quiet bool
	now   func() time.Time

	mu     sync.Mutex
	bar    *progressbar.ProgressBar // while one is showing
	log    *slog.Logger             // the run's log.jsonl
	unread map[string]bool
}

func newReporter(w io.Writer) *reporter {
	return &reporter{w: w, width: terminalWidth(w), now: time.Now, log: slog.New(slog.DiscardHandler), unread: map[string]bool{}}
}

func terminalWidth(w io.Writer) int {
	if f, ok := w.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil {
			return width
		}
	}
	return 0
}

// line writes one line, whatever is in text.
func (r *reporter) line(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bar != nil {
		_ = r.bar.Clear()
	}
	// If stderr fails there is nowhere to say so.
	_, _ = fmt.Fprintln(r.w, textfile.Printable(text))
}

func (r *reporter) note(text string) {
	r.log.Info(text)
	if !r.quiet {
		r.line(text)
	}
}

func (r *reporter) warn(text string) {
	r.log.Warn(text)
	r.line("warning: " + text)
}

// unreadable names a file that could not be read, once, and makes the exit code 3.
func (r *reporter) unreadable(text string) {
	r.mu.Lock()
	named := r.unread[text]
	r.unread[text] = true
	r.mu.Unlock()
	if !named {
		r.log.Error(text)
		r.line("cannot read " + text)
	}
}

// A meter shows the progress of one piece of work, and the time left.
type meter struct {
	*reporter
	start, shown time.Time
	stage        string
}

// startMeter returns a meter, which must be stopped before another is started.
func (r *reporter) startMeter() *meter {
	return &meter{reporter: r, start: r.now(), shown: r.now()}
}

// update says that a stage has done some of its total, and the work a fraction of its own.
func (m *meter) update(stage string, done, total int, fraction float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.now()
	elapsed := now.Sub(m.start)
	if stage != m.stage {
		m.stage = stage
		m.log.Info("stage", "stage", stage, "fraction", fraction, "seconds", elapsed.Seconds())
	}
	interval := logInterval
	if m.width > 0 {
		interval = 100 * time.Millisecond
	}
	if m.quiet || now.Sub(m.shown) < interval {
		return
	}
	m.shown = now
	fraction = min(max(fraction, 0), 1)
	if total > 1 {
		stage = fmt.Sprintf("%s %d/%d", stage, done, total)
	}
	if fraction >= 0.01 && elapsed >= time.Second {
		stage += ", about " + roughly(time.Duration(float64(elapsed)*(1-fraction)/fraction)) + " left"
	}
	if m.width == 0 {
		_, _ = fmt.Fprintf(m.w, "%3.0f%% %s\n", 100*fraction, textfile.Printable(stage))
		return
	}
	const barWidth, margins = 20, 12
	if m.bar == nil {
		m.bar = progressbar.NewOptions(1000, progressbar.OptionSetWriter(m.w), progressbar.OptionSetWidth(barWidth),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	}
	// A line that wraps cannot be redrawn, and a bar that is full stops drawing.
	m.bar.Describe(fmt.Sprintf("%.*s", max(m.width-barWidth-margins, 0), textfile.Printable(stage)))
	_ = m.bar.Set(min(int(1000*fraction), 999))
}

// count is update for work of one stage.
func (m *meter) count(stage string, done, total int) {
	m.update(stage, done, total, float64(done)/float64(total))
}

// stages is count for work of several stages, each timed on its own.
func (m *meter) stages(stage string, done, total int) {
	if stage != m.stage {
		m.start = m.now()
	}
	m.count(stage, done, total)
}

// erase takes the bar off the terminal until the next update.
func (r *reporter) erase() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bar != nil {
		_ = r.bar.Clear()
		r.bar = nil
	}
}

func (m *meter) stop() { m.erase() }

// roughly returns a duration to no more precision than an estimate has.
func roughly(d time.Duration) string {
	minutes := int(d.Round(time.Minute).Minutes())
	switch {
	case d < 100*time.Second:
		return fmt.Sprintf("%.0f s", max(d.Seconds(), 1))
	case minutes < 100:
		return fmt.Sprintf("%d min", minutes)
	}
	return fmt.Sprintf("%d h %02d min", minutes/60, minutes%60)
}
