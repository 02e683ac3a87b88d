package learner

type settings struct {
	// ladder lists the numbers of cells to choose from, so that like sets meet in the cache. Each
	// is just under a round number, which leaves a place for the class token.
	ladder []int
	// The median box should span medianCells, and a rung will do if it has the share enough of what that takes.
	medianCells, enough float64
	// Larger objects get usualCells all the same, for tight boxes, unless that leaves a cell fewer than leastPitch pixels.
	usualCells, leastPitch float64

	// Up to fewPhotos of up to mostForViews cells are shown to the head in all the views, for viewsEffort of the usual steps.
	fewPhotos, mostForViews int
	views                   []view
	viewsEffort             float64

	// mostInstances of one class are jittered; its other boxes count where the head finds them.
	mostInstances int
	// The space is also measured on backgroundBoxes, laid at random in backgroundPhotos.
	backgroundBoxes, backgroundPhotos int
	// picturedBoxes of each class show where its best cells lie.
	picturedBoxes int

	// Crops are tried on sets of leastForCrops boxes, from which a gain can be told, to mostForCrops,
	// beyond which the trial takes long; and only if the median box has leastCropSize pixels.
	leastForCrops, mostForCrops int
	leastCropSize               float64
	// A crop has cropSide cells of cropCell pixels, and is kept if it multiplies the AP by cropGain.
	cropSide, cropCell int
	cropGain           float64

	// All the work on a photo but the network's pass takes as long as otherPasses of usualCells.
	otherPasses float64
}

var tuning = settings{
	ladder: []int{255, 399, 575, 1023, 2303, 4095}, medianCells: 3, enough: 0.8, usualCells: 575, leastPitch: 12,
	fewPhotos: 48, mostForViews: 1023, views: []view{{0, 1}, {180, 1}, {180, 0.6}, {0, 1.35}}, viewsEffort: 0.4,
	mostInstances: 2500, backgroundBoxes: 2000, backgroundPhotos: 200, picturedBoxes: 16,
	leastForCrops: 100, mostForCrops: 6000, leastCropSize: 24, cropSide: 10, cropCell: 4, cropGain: 1.005,
	otherPasses: 0.5,
}
