package network

type settings struct {
	// A photo of more than mostWhole cells is cut into tiles, since attention's cost grows with
	// the square. Each has up to tileSide cells a side, and they overlap by tileOverlap cells.
	mostWhole, tileSide, tileOverlap int
	// overviewCells are those of the whole photo then, in which the objects that no tile holds are found.
	overviewCells int
	// edgeCells is the distance from a tile's inner edge within which a box is taken to be cut by it.
	edgeCells float64
	// fastShare is that of a model's cells which a fast look takes.
	fastShare float64

	// A cell's weight in a box's mean falls by taper from the middle to each side, where the background shows.
	taper float64
	// ringZoom is the size of the ring's outer box, in the box's sides, and ringCells its least width.
	ringZoom, ringCells float64
	// ringWeight is how much of the ring a descriptor takes away, since the box shares its setting with it.
	ringWeight float32
	// blockSteps are the steps of a byte for one standard deviation of each block's features: the
	// more, the wider the prior of its weights.
	blockSteps [blocks]float32
	// shrinkage is what is added to each variance before whitening, in their mean.
	shrinkage float64

	// backgroundClasses is the number that the background counts as in the descriptors' centre.
	backgroundClasses float32

	// A photo has up to pairsPerBox candidates for each of the head's boxes, which is offered to at most classesPerBox.
	pairsPerBox, classesPerBox int

	// The logarithm of the objectness of a box with an IoU of onObjectIoU on a known object is usually above
	// usualObjectness, and nearly always above lowObjectness. It is raised by at most mostShortfall.
	usualObjectness, lowObjectness, onObjectIoU, mostShortfall float64
	// The mean descriptor of a photo's other boxes is shorter than familiarMean in photos like the model's
	// own, and from foreignMean on, mostOrigin of it is taken away. It counts imaginedBoxes of zero.
	familiarMean, foreignMean, mostOrigin, imaginedBoxes float64
	// Two classes may be the same if their true means have a cosine above sameCosine. The cosines of
	// the trained one are then lowered by sameDiscount times the excess.
	sameCosine, sameDiscount float64

	// cost, trust and soft are those of the features' layout.
	cost, trust, soft float64
}

// Those that a stored model was not given must stay as they are, or its answers would change.
var tuning = settings{
	mostWhole: 1400, tileSide: 28, tileOverlap: 5, overviewCells: 575, edgeCells: 0.5, fastShare: 0.5,
	taper: 0.8, ringZoom: 1.5, ringCells: 1, ringWeight: 0.4, blockSteps: [blocks]float32{40, 28, 20, 20, 20, 20, 20},
	shrinkage: 0.5, backgroundClasses: 2, pairsPerBox: 2, classesPerBox: 6,
	usualObjectness: -0.7, lowObjectness: -1.5, onObjectIoU: 0.4, mostShortfall: 4, sameCosine: 0.7, sameDiscount: 2,
	familiarMean: 0.4, foreignMean: 0.6, mostOrigin: 0.95, imaginedBoxes: 10,
	cost: 0.007, trust: 0.6, soft: 6,
}

// UsualMatching returns that of a new model. Its Added is a logistic regression over episodes on
// training photos of VOC2007 and COCO, in which some of the classes were taken from 1 to 10 boxes.
func UsualMatching() Matching {
	return Matching{
		Sharpness: 12, Bonus: 0.45, Lent: 0.5,
		Trained: Curve{Cosine: 3, Share: 1.7, Background: -6.5, Objectness: 1.6, Support: 0.14, Intercept: 1},
		Added: Curve{
			Cosine: 5.5, Share: 2.4, Background: -8.8, Objectness: 1.12, Support: 0.13,
			Intercept: -1.6, FewCosine: 2.8, FewIntercept: -1.1,
		},
	}
}
