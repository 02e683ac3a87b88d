package propose

import "github.com/hierdet/hdet/detector/internal/stats"

// lottery is importance sampling of the negatives: the better one passed the step before, the
// likelier it is drawn, and each one drawn weighs for those that were not. Keeping only the
// classifier's own worst mistakes would fail: so many negatives lie within the margin that
// each round would forget the last.
type lottery struct {
	// Rate is 0 if all are drawn. Usual is the mean margin.
	Rate  float64 `json:"rate"`
	Usual float64 `json:"usual"`
}

func newLottery(margins []float32, room int) lottery {
	if len(margins) <= room {
		return lottery{}
	}
	some, l := stats.AtMost(margins, tuning.lotterySample), lottery{Rate: 1, Usual: 1e-6}
	for _, m := range some {
		l.Usual += float64(max(m, 0)) / float64(len(some))
	}
	for range tuning.lotteryRounds {
		drawn := 0.0
		for _, m := range some {
			drawn += l.chance(m) * float64(len(margins)) / float64(len(some))
		}
		l.Rate *= float64(max(room, 1)) / drawn
	}
	return l
}

func (l lottery) chance(margin float32) float64 {
	if l.Rate == 0 {
		return 1
	}
	m := float64(max(margin, 0)) / l.Usual
	return min(l.Rate*(1+m*m), 1)
}
