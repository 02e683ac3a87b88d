package labeller

import (
	"math"
	"slices"

	"github.com/hierdet/hdet/internal/binomial"
	"github.com/hierdet/hdet/internal/inside/teaching"
	"github.com/hierdet/hdet/internal/labels"
)

// forecast records what the model finds in a photo that it has not learned from, for the answers to test.
func (s *Session) forecast(e entry) (f labels.Forecast) {
	model, all := s.teacher.status().model, s.Store.Labels()
	if model == nil || e.round == 0 {
		return f
	}
	for _, c := range all.Classes {
		f.Classes = append(f.Classes, c.ID)
	}
	for _, m := range model.Proposals(e.file) {
		if id, exists := all.ClassID(m.Class); exists && m.Score >= teaching.Sure {
			f.Guesses = append(f.Guesses, labels.Guess{Class: id, Box: labels.BoxOf(m.Box), Score: math.Round(1000*m.Score) / 1000})
		}
	}
	return f
}

// Share is a count of successes, with Wilson's 95% interval of their rate.
type Share struct {
	Right int     `json:"right"`
	Of    int     `json:"of"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

func (s *Share) count(right bool) {
	if s.Of++; right {
		s.Right++
	}
	s.Low, s.High = binomial.Wilson(float64(s.Right)/float64(s.Of), float64(s.Of))
}

// Quality is how good the model is at a class.
type Quality struct {
	// Precision counts the sure guesses that have been answered, and Recall the boxes in photos that are done.
	Precision Share `json:"precision"`
	Recall    Share `json:"recall"`
	// Unfound is the expected number of objects among the open matches.
	Unfound float64 `json:"unfound"`
}

// assess tests the latest forecasts, since the earlier ones are those of a model that knew less.
func assess(all *labels.Labels, class string, open []teaching.Match) (q Quality) {
	const latest, sameIoU = 50, 0.5
	id, _ := all.ClassID(class)
	for _, p := range slices.Backward(all.Photos) {
		if !slices.Contains(p.Forecast.Classes, id) {
			continue
		}
		answers, found := said(p, teaching.File{}), 0
		objects := slices.DeleteFunc(slices.Clone(answers.Marks), func(m teaching.Mark) bool { return m.Class != class || m.Rejected })
		wantsMore := q.Precision.Of < latest
		for _, g := range p.Forecast.Guesses {
			if g.Class != id {
				continue
			}
			hit := slices.IndexFunc(objects, func(m teaching.Mark) bool { return m.Box.IoU(g.Box.Plain()) >= sameIoU })
			if hit >= 0 {
				objects, found = slices.Delete(objects, hit, hit+1), found+1
			}
			if wantsMore && (hit >= 0 || answers.Settles(class, g.Box.Plain())) {
				q.Precision.count(hit >= 0)
			}
		}
		if q.Recall.Of < latest && slices.Contains(p.Checked, class) {
			for i := range found + len(objects) {
				q.Recall.count(i < found)
			}
		}
	}
	for _, m := range open {
		q.Unfound += m.Score
	}
	return q
}
