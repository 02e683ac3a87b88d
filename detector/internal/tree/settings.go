package tree

// span is a range of rho, and the number of independent coordinates that a descriptor is taken to be worth there.
type span struct{ least, most, dimensions float64 }

type settings struct {
	// separateSharing and mostWeightShare are the factor and the bound of [Prior.WeightShare].
	separateSharing, mostWeightShare float64
	// concentration is the mean of the prior on the Chinese restaurant's.
	concentration float64
	// rounds of learning, each with so many sweeps of the sampler.
	rounds, sweeps int
	// A tree is measured with rho anywhere in measured. Groups that are to share templates are formed as
	// close ones. Any others are formed as broad ones, which give a rare class more lenders, and keep a
	// close pair from leaving its kin.
	measured, close, broad span
	// sharedStep is that of the grid of rho.
	sharedStep float64
	// A few classes say little about the variances. So the distribution of rho counts imaginedGroups
	// more, spread evenly, and G counts imaginedPairs of classes that have usualGlobal.
	imaginedGroups, imaginedPairs, usualGlobal, leastGlobal float64
	// boxesForSpread is the fewest from which a class's own noise can be told.
	boxesForSpread int
	// leastReliability keeps a noisy class from fitting every group equally.
	leastReliability float64
	// mostCommon is the largest cosine that the global level explains. A few classes say
	// little about what is common, so with commonDoubt classes it explains half as much.
	mostCommon, commonDoubt float64
	// A class has nothing to borrow from plentyOfBoxes on, and much up to fewBoxes.
	fewBoxes, plentyOfBoxes int
	// crowdingNats is what two such classes need to share a group, as long as there are no
	// more than affordableGroups of them to scan for.
	crowdingNats, affordableGroups float64
}

var tuning = settings{
	separateSharing: 2, mostWeightShare: 0.9,
	concentration: 1, rounds: 4, sweeps: 15,
	measured: span{0, 0.9, 40}, close: span{0.7, 0.9, 40}, broad: span{0.1, 0.2, 80}, sharedStep: 0.1,
	imaginedGroups: 3, imaginedPairs: 1, usualGlobal: 0.15, leastGlobal: 0.01,
	boxesForSpread: 4, leastReliability: 0.02,
	mostCommon: 0.8, commonDoubt: 6, fewBoxes: 60, plentyOfBoxes: 180, crowdingNats: 10, affordableGroups: 24,
}
