package calibrate

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/suppress"
	"github.com/hierdet/hdet/imaging"
)

var box = imaging.Box{W: 10, H: 10}

func TestCurvesRecoverThoseThatDrewTheHits(t *testing.T) {
	const slope, intercept = 2.5, -1
	rng, set := rand.New(rand.NewPCG(1, 1)), &photos.Set{Classes: make([]photos.Class, 1), Photos: make([]photos.Photo, 4000)}
	var s Scores
	for i := range set.Photos {
		presence := rng.NormFloat64()
		if rng.Float64() < 1/(1+math.Exp(-slope*presence-intercept)) {
			set.Photos[i].Objects = []photos.Object{{Box: box}}
		}
		s.Photos, s.Scored = append(s.Photos, i), append(s.Scored, []classifier.Scored{{Box: box, Presence: presence}})
	}
	blank := (&classifier.Model{Groups: []classifier.Group{{Classes: []int{0}}}, Views: candidate.Views{{}}}).WithStage(candidate.Layout{})
	m, _ := Curves(set, []int{30}, blank, s)
	if w := m.Weights(0, 0); math.Abs(w.Slope-slope) > 0.2 || math.Abs(w.Intercept-intercept) > 0.15 || blank.Weights(0, 0).Slope != 0 {
		t.Errorf("got %+v", w)
	}
}

func TestThresholdIsHalfTheBestF1(t *testing.T) {
	set := &photos.Set{Photos: []photos.Photo{{Objects: []photos.Object{{Box: box}, {Box: imaging.Box{X: 50, W: 9, H: 9}}}}}}
	d := Detections{[]int{0}, [][]suppress.Found{{{Score: 0.9, Box: box}, {Score: 0.8, Box: box}}}}
	if got := Threshold(set, d); math.Abs(got-1.0/3) > 1e-9 {
		t.Errorf("got %g", got)
	}
}

func TestCompanyIsPositiveForClassesSeenTogether(t *testing.T) {
	set := &photos.Set{Classes: make([]photos.Class, 3)}
	for range 20 {
		set.Photos = append(set.Photos, photos.Photo{Fold: 1, Objects: []photos.Object{{Class: 0}, {Class: 1}}}, photos.Photo{Fold: 1, Objects: []photos.Object{{Class: 2}}})
	}
	if got := company(set).Row(0); got[1] <= 0 || got[2] >= 0 {
		t.Errorf("got %v", got)
	}
}
