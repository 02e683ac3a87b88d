package layout

type settings struct {
	// A template's object is as many cells across as leaves templatePitch pixels to each for the
	// box at smallQuantile: from leastSide, which still shows a shape, to mostSide, for speed.
	smallQuantile, templatePitch, leastSide, mostSide float64
	// Likewise a crop's, for the median box.
	cropPitch                   float64
	leastCropSide, mostCropSide int
	// cell is the side of one in resampled pixels, and sizeUnit the smallest size that a crop tells apart.
	cell     int
	sizeUnit float64
	// levelsPerOctave may be few, since a regression moves each peak onto its object.
	levelsPerOctave int
	// reach is the share of the smallest template's size down to which it still overlaps an object by half.
	reach float64
	// mostInstances of one class bound the time; its other boxes count where the scan finds them.
	mostInstances int
	// There are as few shapes, up to mostShapes, as fit the share shapeCover of the boxes with an IoU of shapeFit.
	mostShapes, shapeRounds int
	shapeFit, shapeCover    float64

	// The background's covariance comes from backgroundPatches, each patchCells across, of backgroundPhotos.
	backgroundPatches, backgroundPhotos, patchCells int

	// A class is handed if the mean cosine between the asymmetries of up to handedBoxes exceeds
	// handedCosine, and handedNoise over the root of the number of pairs.
	handedBoxes               int
	handedCosine, handedNoise float64
	// wellKnownBoxes show whether a class is handed. If one in handedOneIn of a group's are, all count as such.
	wellKnownBoxes, handedOneIn int
	// facingAgreement is the least cosine between the axes from two halves of the boxes that shows a way to face.
	facingAgreement float32
	// Power iterations for that axis and for a view's main one, and rounds of 2-means after the latter.
	facingRounds, axisRounds, splitRounds int

	// turns are the angles, in degrees clockwise, at which photos may be copied. A box
	// survives a quarter turn exactly, and a tilt this small nearly.
	turns []int
	// A group tries them on turnSample of its boxes. Fewer than leastToTurn cannot show that they
	// come at all angles, and more than mostToTurn need no copies.
	turnSample, leastToTurn, mostToTurn int
	// The patch that is turned has turnPixels a side, and spans turnReach of the box's longer sides.
	turnPixels int
	turnReach  float64
	// An angle is kept if it raises the closest match's cosine by turnGain for the share turnShare of the boxes.
	turnGain  float32
	turnShare float64
	// turnVisible is the share of a box that must stay within a turned copy.
	turnVisible float64

	// A group gets another shape if that brings shapeBoxes within reach, and one in shapeOneIn of all.
	shapeBoxes, shapeOneIn int
	// viewBoxes is the fewest boxes that are worth a view of their own.
	viewBoxes int
	// A view is halved up to splitDepth times, or once less in a group of more than fewShapes.
	splitDepth, fewShapes int
	// The halves are found on splitSample boxes, and kept if their means' cosine is at most splitCosine.
	splitSample int
	splitCosine float64
	// A view looks for sizes from the quantile viewQuantile of its own, and of all boxes from anyQuantile,
	// but below the least of smallQuantile and floorShare of the median only for a view of none larger:
	// the finest levels cost the most, and objects far below the usual size are seldom found.
	viewQuantile, anyQuantile, floorShare float64
	// sizeDoubt, over the root of the number of boxes, widens a view's range of sizes.
	sizeDoubt float64
}

// SizeStep is about the factor between two levels, by which any range of sizes is widened.
const SizeStep = 1.15

// LargestFactor times the largest box is the size beyond which nothing is looked for.
const LargestFactor = 1.4

var tuning = settings{
	smallQuantile: 0.1, templatePitch: 4.4, leastSide: 4, mostSide: 6, cropPitch: 3.5, leastCropSide: 6, mostCropSide: 10,
	cell: 4, sizeUnit: 8, levelsPerOctave: 4, reach: 0.7, mostInstances: 2500,
	mostShapes: 7, shapeRounds: 30, shapeFit: 0.75, shapeCover: 0.95,
	backgroundPatches: 96, backgroundPhotos: 48, patchCells: 28,
	handedBoxes: 60, handedCosine: 0.01, handedNoise: 0.15, wellKnownBoxes: 6, handedOneIn: 3,
	facingAgreement: 0.15, facingRounds: 40, axisRounds: 25, splitRounds: 4,
	turns: []int{15, -15, 90, 270, 180}, turnSample: 60, leastToTurn: 12, mostToTurn: 600,
	turnPixels: 96, turnReach: 2.4, turnGain: 0.05, turnShare: 0.2, turnVisible: 0.8,
	shapeBoxes: 5, shapeOneIn: 25, viewBoxes: 25, splitDepth: 2, fewShapes: 2, splitSample: 601, splitCosine: 0.5,
	viewQuantile: 0.02, anyQuantile: 0.01, floorShare: 0.25, sizeDoubt: 4,
}
