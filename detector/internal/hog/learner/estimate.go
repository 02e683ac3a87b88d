package learner

import (
	"fmt"
	"math"

	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/internal/textfile"
)

// Usual costs in seconds on one core with AVX2.
const (
	perPixel       = 25e-9   // decoding
	perCell        = 120e-9  // one cell of the pyramid
	perMultiplyAdd = 0.02e-9 // of the scan
	perCrop        = 150e-6  // gathering and fitting, for each candidate
	perPartCrop    = 250e-6
	perGroup       = 3 // the siblings and the box regression
)

// estimate tells what the rest of training will need.
func (h Learner) estimate(run *job.Run, l propose.Layout) string {
	m, set, groups := l.Proposer.(*hog.Model), l.Set, len(l.Set.Groups())
	pixels, scan := 0.0, 0.0
	for _, p := range set.Photos {
		pixels += p.Bounds.Area()
	}
	// A view's levels shrink geometrically from its finest.
	levels, finest := 1/(1-math.Exp2(-2/float64(m.LevelsPerOctave))), math.Inf(1)
	for _, v := range m.Templates {
		pitch := max(v.MinSize/m.Shapes[v.Shape].Size(), hog.MinPitch)
		finest = min(finest, pitch)
		scan += perMultiplyAdd * float64(m.WindowLen(v.Shape)) * levels / (pitch * pitch)
	}
	scan += perCell * levels / (finest * finest)
	photos := float64(len(set.Photos))
	candidates, perCandidate := photos*h.CandidatesPerPhoto(l), perCrop
	if h.Parts {
		perCandidate += perPartCrop
	}
	const decodings = 8
	uncached := max(0, pixels-float64(run.Budget(job.Pictures))/3) * float64(set.Shrink*set.Shrink)
	seconds := scan*pixels*(1+min(3, 400/photos)) + perPixel*decodings*uncached + perCandidate*candidates +
		perGroup*float64(groups)*min(1, photos/200)
	const base = 200 << 20
	memory := min(float64(run.Memory), base+3*pixels+2*candidates*float64(m.Crop.Len()))
	return fmt.Sprintf("%s in %s, with %s; expect about %s and %.1f GB of memory",
		textfile.Count(len(set.Classes), "class"), textfile.Count(groups, "group"), textfile.Count(len(m.Templates), "template"),
		textfile.Count(int(math.Ceil(seconds/float64(run.Jobs)/60)), "minute"), memory/(1<<30))
}
