package mine

// round is one turn of placing, mining and fitting.
type round struct {
	photos int     // mined at most
	share  float64 // of the stage's time
}

type settings struct {
	// rounds grow, since a poor template finds enough negatives in few photos.
	rounds []round
	// Their counts are for photos of usualDiagonal pixels, and up to mostFactor times more for smaller ones.
	usualDiagonal, mostFactor float64
	// A view keeps from leastNegatives to mostNegatives, as the budget allows, and takes at most mostPerPhoto.
	leastNegatives, mostNegatives, mostPerPhoto int
	// hardScore, just outside the margin, is the least that a mined window scores.
	hardScore float32

	// A view's boxes are repeated, up to mostCopies times, or skipped, so as to give wantedWindows.
	wantedWindows, mostCopies float64
	// A positive's window may lie play cells off its box each way, and overlaps it by latentIoU, or
	// by latentShare of the best overlap that there is.
	play                   int
	latentIoU, latentShare float64
	// The box regression also learns from one of the runnersUp next best windows.
	runnersUp int

	// cost weighs a margin error against a prior variance of 1 for a view's own term, and
	// globalVariance for the shared one.
	cost, globalVariance float64
	// A view's positives weigh positiveWeight times its boxes, counted as from leastBoxes to mostBoxes:
	// so a small view weighs as much as one of some dozens.
	positiveWeight        float64
	leastBoxes, mostBoxes int
	// The box regression takes at most regressionSamples, under a penalty in squared feature units.
	regressionSamples int
	regressionRidge   float32

	// A class with up to loneBoxes that stands alone joins a group whose templates score the
	// quantile loneQuantile of them, its lower median, above zero.
	loneBoxes    int
	loneQuantile float64

	// Thresholds are set on thresholdPhotos, from peaks that overlap no object by falseIoU.
	thresholdPhotos int
	falseIoU        float64
	// The classifier has time for alarmsPerView, but for leastAlarms to mostAlarms in all, in a photo.
	alarmsPerView, leastAlarms, mostAlarms float64
	// They are divided by the root of each view's boxes plus quotaBoxes, so that rare views get some.
	quotaBoxes int
	// A view keeps peaksPerAlarm peaks for each of its alarms and sparePeaks more, since repeats count
	// too; and in use peaksPerObject for each object of the fullest photo, and spareInUse more.
	peaksPerAlarm                          float64
	sparePeaks, peaksPerObject, spareInUse int
	// A threshold is at most highestThreshold, and at the negatives' margin if no peak was found.
	highestThreshold float64
}

var tuning = settings{
	rounds: []round{{24, 0.08}, {72, 0.16}, {200, 0.36}}, usualDiagonal: 1000, mostFactor: 4,
	leastNegatives: 50, mostNegatives: 6000, mostPerPhoto: 500, hardScore: -1.05,
	wantedWindows: 600, mostCopies: 12, play: 1, latentIoU: 0.58, latentShare: 0.9, runnersUp: 4,
	cost: 0.01, globalVariance: 0.2, positiveWeight: 2, leastBoxes: 40, mostBoxes: 600,
	regressionSamples: 1201, regressionRidge: 10, loneBoxes: 10, loneQuantile: 0.49,
	thresholdPhotos: 40, falseIoU: 0.5, alarmsPerView: 8, leastAlarms: 100, mostAlarms: 600, quotaBoxes: 10,
	peaksPerAlarm: 6, sparePeaks: 20, peaksPerObject: 8, spareInUse: 80, highestThreshold: 0.5,
}
