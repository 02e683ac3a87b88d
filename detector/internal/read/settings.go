package read

type settings struct {
	// Photos are reduced as long as the median box keeps usualSize pixels, which is what the
	// finest grid samples, and the box at smallQuantile keeps smallSize.
	usualSize, smallSize int
	smallQuantile        float64
	// mostLost is the share of a box that may lie on the lost rows of a damaged photo.
	mostLost float64
	// mostHeldOut photos give a steady figure; more would be missed in training.
	mostHeldOut int
	// No more than one in spareOneIn boxes of a class is held out.
	spareOneIn int
	// Up to mostForCopies photos are searched for near copies, which takes a second reading on one machine.
	mostForCopies int
}

var tuning = settings{usualSize: 96, smallSize: 16, smallQuantile: 0.02, mostLost: 0.25, mostHeldOut: 400, spareOneIn: 3, mostForCopies: 1500}
