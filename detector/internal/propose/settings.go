package propose

type settings struct {
	// recordBytes is the memory of a candidate, with its copy in a checkpoint.
	recordBytes float64
	// spare is the factor by which the candidates may outnumber the learner's estimate.
	spare float64
	// sampleBytes is the memory of a sample beside its features.
	sampleBytes int
	// mostNegatives bounds the solver's time, whatever the budget.
	mostNegatives int
	// positiveShare is the most of the room for samples that positives take.
	positiveShare float64
	// foundPerObject is the most candidates on one object that become positives.
	foundPerObject int
	// A candidate is a negative below negativeIoU and a positive from positiveIoU on. Class
	// weights learn that a near miss is a miss; a proposer's templates could not tell.
	negativeIoU, positiveIoU float64
	// A class's boxes are jittered until it has jitteredPerClass samples, at most mostCopies times each.
	jitteredPerClass, mostCopies int
	// rareBoxes is the number below which a class keeps more of its positives when room is short.
	rareBoxes float64
	// The chances of the negatives are fitted to so many of them, in so many rounds.
	lotterySample, lotteryRounds int
}

var tuning = settings{
	recordBytes: 48, spare: 1.5, sampleBytes: 160, mostNegatives: 600_000, positiveShare: 0.4,
	foundPerObject: 4, negativeIoU: 0.45, positiveIoU: 0.6, jitteredPerClass: 200, mostCopies: 12, rareBoxes: 100,
	lotterySample: 20000, lotteryRounds: 20,
}
