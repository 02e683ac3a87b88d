package learner

import (
	"fmt"
	"math"
	"time"

	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/network"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/textfile"
)

// chooseCells returns the fewest cells that show the usual box well.
func chooseCells(set *photos.Set) int {
	var shares, areas []float64
	for _, p := range set.Photos {
		areas = append(areas, p.Bounds.Area())
		for _, o := range p.Objects {
			shares = append(shares, o.Box.Area()/p.Bounds.Area())
		}
	}
	wanted := max(tuning.medianCells*tuning.medianCells/stats.Median(shares), min(tuning.usualCells, stats.Median(areas)/(tuning.leastPitch*tuning.leastPitch)))
	for _, cells := range tuning.ladder {
		if float64(cells) >= tuning.enough*wanted {
			return cells
		}
	}
	return tuning.ladder[len(tuning.ladder)-1]
}

// estimate tells what a photo and the whole of training will take, from a sample of the photos.
func (n Learner) estimate(run *job.Run, set *photos.Set, cells int) string {
	const sampled = 12
	sample, scanner := stats.AtMost(set.Photos, sampled), n.Network.NewScanner(1)
	var all, missing time.Duration
	tiles := 0
	for _, p := range sample {
		file, err := backbone.ReadPhoto(p.Path)
		if err == nil && set.Shrink > 1 {
			file = file.Reduced()
		}
		views := network.Tiles(int(p.Bounds.W), int(p.Bounds.H), cells)
		for _, view := range views {
			if all += n.Network.Cost(view.Grid); err != nil || !scanner.Cached(file, view) {
				missing += n.Network.Cost(view.Grid)
			}
		}
		tiles = max(tiles, len(views)-1)
	}
	pass := all.Seconds() / float64(len(sample))
	views, _ := viewsFor(set, cells)
	each := float64(len(views)-1)*pass + missing.Seconds()/float64(len(sample)) + tuning.otherPasses*pass
	minutes := math.Ceil(each * float64(len(set.Photos)) / float64(run.Jobs) / 60)
	how := fmt.Sprintf("%d cells a photo", cells)
	if tiles > 0 {
		how += fmt.Sprintf(", in up to %d tiles", tiles)
	}
	return fmt.Sprintf("%s at %s; expect about %s, and then %.2f s a photo on one core", n.Network.Name(), how, textfile.Count(int(minutes), "minute"), pass)
}
