package suppress

// bounds is a closed range.
type bounds struct{ low, high float64 }

type settings struct {
	// rivalIoU is the overlap above which boxes of two groups claim the same object.
	rivalIoU float64
	// voteIoU is the overlap above which a suppressed box has a say in the position and the score.
	// Soft suppression removes no other.
	voteIoU float64
	// The penalty of soft suppression is the squared IoU, and insideWeight more for a box wholly inside the other.
	insideWeight float64
	// contextFloor is the least score that context is given the chance to raise.
	contextFloor float64

	// Two classes may overlap if their labelled boxes have an IoU above samePlaceIoU for one
	// in slips of the rarer class's boxes, which is more than slips in labelling explain.
	samePlaceIoU float64
	slips        int
	// A group's detections may overlap as far as the quantile iouQuantile of its labelled
	// objects do, within iou: less leaves no room for loose boxes, and more keeps duplicates.
	iouQuantile float64
	iou         bounds
	// Likewise for the share of the smaller box that is covered, with coverSlack added.
	coverQuantile, coverSlack float64
	cover                     bounds
}

var tuning = settings{
	rivalIoU: 0.6, voteIoU: 0.6, insideWeight: 0.15, contextFloor: 1e-4,
	samePlaceIoU: 0.4, slips: 50,
	iouQuantile: 0.95, iou: bounds{0.3, 0.55},
	coverQuantile: 0.85, coverSlack: 0.1, cover: bounds{0.6, 1},
}
