package teach

type settings struct {
	// A class learns from at most mostExamples of its boxes, and as many that are not of it.
	mostExamples int
	// A box takes the descriptor of a kept one with an IoU of sameIoU. Up to mostDrawn of a class that have
	// none are described from their photos, and the rest make do with looseIoU; all do, if enough can.
	sameIoU, looseIoU float64
	mostDrawn, enough int
	// A class is placed in the tree anew each time that its boxes double, up to mostPlaced.
	mostPlaced int
	// surroundingPhotos show what else a class's photos hold.
	surroundingPhotos int
	// The checkedBoxes of a photo that look most like a class that it was checked for count as rejected.
	checkedBoxes int
	// The variances of the prior of a correction: of each weight, and of the bias.
	weightVariance, biasVariance float64
	// folds is the number of parts in which a class's boxes are left out of its template.
	folds int
	// shortlist is the number of boxes that the matcher scores for a class, and perAnswer more for each answer.
	shortlist, perAnswer int
}

var tuning = settings{
	mostExamples: 400, sameIoU: 0.8, looseIoU: 0.5, mostDrawn: 24, enough: 64, mostPlaced: 32, surroundingPhotos: 16, checkedBoxes: 3,
	weightVariance: 4, biasVariance: 1, folds: 5, shortlist: 6000, perAnswer: 8,
}
