package tree

type settings struct {
	// concentration is the Chinese restaurant's; 1 favours neither many groups nor few.
	concentration float64
	// sweeps of the sampler, by which its best tree has stopped improving.
	sweeps int
	// shared is the cosine expected between two well-known siblings, and dimensions the
	// number of independent coordinates that a descriptor is worth.
	shared, dimensions float64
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
	concentration: 1, sweeps: 60, shared: 0.75, dimensions: 40, boxesForSpread: 4, leastReliability: 0.02,
	mostCommon: 0.8, commonDoubt: 6, fewBoxes: 60, plentyOfBoxes: 180, crowdingNats: 10, affordableGroups: 24,
}
