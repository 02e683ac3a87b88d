package classify

type settings struct {
	// variance is that of a class's presence weights, all terms together: about 1, the scale for which a
	// layout's cost is given. Where there are several views, each has viewShare of its owner's.
	variance, viewShare float64
	// fewNegatives is the number of a group's negatives from which the cost of an error
	// falls, as the best cost does for objects that no template separates well.
	fewNegatives float64
	// A class's positives weigh positiveWeight times its boxes, however often those were
	// sampled. Below rareBoxes, the boxes count as the geometric mean with that number.
	positiveWeight, rareBoxes float64
	// guessedWeight is that of a sample from a photo that a model labelled.
	guessedWeight float32
	// trialObjects are enough to calibrate on; each further fold costs another fit.
	trialObjects int
	// The fits are worth handing to a cluster from queuedPositives on.
	queuedPositives int

	// The box regression takes at most regressionSamples, which it solves for in cubic time,
	// under a penalty of regressionRidge in squared feature units.
	regressionSamples int
	regressionRidge   float32

	// A candidate shows what its class looks like if it is off its object by less than
	// alignedShift of its sides, and by less than alignedStretch in their logarithms.
	alignedShift, alignedStretch float32
	// The within-class covariance comes from at most scatterSamples, and is stored at scatterRank.
	scatterSamples, scatterRank int
	// ridgeShare of the mean variance of a feature, which is at least leastVariance, is added to each.
	ridgeShare, leastVariance float64
	// A class's mean shows where siblings differ once it comes from wellKnownPhotos.
	wellKnownPhotos int
	// The noise of a mean is measured on up to singlePhotos, two of each class that has steadyPhotos.
	// A class seen once is given back the share allowance of it.
	singlePhotos, steadyPhotos int
	allowance                  float64
	// The variance between siblings, in ridges: the least in any feature, and the guess without siblings.
	leastBetween, uninformedBetween float32
	// distantSiblings scales the variance between unrelated classes to that between siblings.
	distantSiblings float64
	// usualGain tempers the siblings' log-odds before any trial, since features are worth fewer
	// than they are. Up to gainTrials choose among gains from leastGain to mostGain, gainStep apart.
	usualGain, leastGain, mostGain, gainStep float64
	gainTrials                               int
}

var tuning = settings{
	variance: 1.2, viewShare: 0.4,
	fewNegatives: 12000, positiveWeight: 2, rareBoxes: 50, guessedWeight: 0.4, trialObjects: 600, queuedPositives: 4000,
	regressionSamples: 1201, regressionRidge: 30,
	alignedShift: 0.1, alignedStretch: 0.2, scatterSamples: 2000, scatterRank: 192, ridgeShare: 0.5, leastVariance: 1e-3,
	wellKnownPhotos: 3, singlePhotos: 12, steadyPhotos: 8, allowance: 0.7,
	leastBetween: 0.05, uninformedBetween: 0.25, distantSiblings: 0.25,
	usualGain: 0.04, leastGain: 0.002, mostGain: 2, gainStep: 1.2, gainTrials: 3000,
}
