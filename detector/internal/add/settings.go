package add

type settings struct {
	// mostPhotos of a class say all that its mean can.
	mostPhotos int
	// Each box is jittered up to mostCopies times, so as to give wantedCopies for one box a photo.
	wantedCopies, mostCopies int
	// fewBoxes cannot show whether a class is handed.
	fewBoxes int
	// evidenceWeight undoes the tempering that the descriptors' evidence has for learning a whole tree.
	evidenceWeight float64

	// The log-odds that a group gives to the boxes of a new class: below strangerLogOdds they
	// speak against joining it, and above foundLogOdds its views serve the class already.
	strangerLogOdds, foundLogOdds float64
	// lowestLogOdds is that of a box which no view of a group could find.
	lowestLogOdds float64
	// untrainedDiscount lowers the log-odds of a view that was added. It never learned to turn
	// other objects down, and would draw every later class into its group.
	untrainedDiscount float64
	// lenderPhotos is the number at which a class's own weights count as much as those of a group that knows it well.
	lenderPhotos float64
	// openFloor is a presence score that lets every candidate on to the next stage.
	openFloor float64

	// Unlabelled photos are searched in so many rounds: after the first, only the shortlisted of each class, which score weakMatch.
	rounds, shortlisted int
	weakMatch           float64
	// A class learns from up to mostMatches that score sureMatch. A certain one is worth matchWorth of a labelled box.
	mostMatches           int
	sureMatch, matchWorth float64
	// backgroundPhotos show what else the unlabelled ones hold.
	backgroundPhotos int
}

var tuning = settings{
	mostPhotos: 400, wantedCopies: 100, mostCopies: 12, fewBoxes: 10, evidenceWeight: 6,
	strangerLogOdds: -9, foundLogOdds: -1, lowestLogOdds: -15, untrainedDiscount: 2.5, lenderPhotos: 10, openFloor: -100,
	rounds: 3, shortlisted: 120, weakMatch: 0.01, mostMatches: 45, sureMatch: 0.5, matchWorth: 0.4, backgroundPhotos: 16,
}
