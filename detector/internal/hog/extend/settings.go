package extend

type settings struct {
	// shapeFit is the overlap with a class's usual box above which a shape of the model will do.
	shapeFit float64
	// A class's views pass alarmsPerPhoto between them, as measured on up to alarmPhotos.
	alarmsPerPhoto, alarmPhotos int
	// How trained weights' log-odds spread over the false alarms of the scan.
	usualLogOdds, usualSpread float64
	// leastAlarms show how a score spreads; with fewer, features are taken to vary by guessedSpread of their range.
	leastAlarms   int
	guessedSpread float64
	// The logarithms of a class's sizes are taken to spread by sizeSpread, a belief worth sizeBoxes.
	sizeSpread, sizeBoxes float64
}

var tuning = settings{
	shapeFit: 0.8, alarmsPerPhoto: 48, alarmPhotos: 6, usualLogOdds: -4.8, usualSpread: 0.9,
	leastAlarms: 5, guessedSpread: 0.1, sizeSpread: 0.6, sizeBoxes: 3,
}
