package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/internal/toy"
)

func TestPicturesInMostDoubtComeFirst(t *testing.T) {
	var out strings.Builder
	chosen, ranker := selection{Doubt: true, Least: map[string]float64{"ring": 0.9}}, &doubtRanker{resultWriter: lineWriter{w: &out}, top: 3}
	for name, scores := range map[string][]float64{"sure": {0.99}, "even": {0.5}, "empty": nil, "two": {0.3, 0.8}} {
		found := []detector.Detection{{Class: "unwanted", Score: 0.5}}
		for _, score := range scores {
			found = append(found, detector.Detection{Class: "ring", Score: score})
		}
		toy.Check(ranker.add(&dataset.Item{Path: name}, scanned{Doubt: chosen.doubt(found)}))
	}
	toy.Check(ranker.finish())
	if order := regexp.MustCompile(`sure|even|empty|two`).FindAllString(out.String(), -1); !slices.Equal(order, []string{"two", "even", "sure"}) || !strings.Contains(out.String(), `"doubt":1}`) {
		t.Error(out.String())
	}
}
