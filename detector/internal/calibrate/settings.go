package calibrate

type settings struct {
	// hitIoU is the overlap from which a detection is right, as in PASCAL VOC.
	hitIoU float64
	// weakScore keeps every detection that could matter to an AP.
	weakScore float64

	// The curves' prior is centred on usualIntercept, in log-odds, for a view of usualBoxes.
	usualIntercept, usualBoxes float64
	// Its precisions: of the terms that all views share, and of each view's own, which few
	// objects must not move far.
	sharedPrecision, viewPrecision float64
	// leastSlope keeps a view's scores in their order.
	leastSlope float64
	// rounds of fitting: which candidates survive, and with what support, depends on the curves.
	rounds int

	// A second stage costs several times the first, so it gets only passedShare of the
	// candidates, or passedPerPhoto if that is more, and all above the log-odds highestFloor.
	passedShare, passedPerPhoto, highestFloor float64
	// untriedFloor is the log-odds to pass if no photo could be left out.
	untriedFloor float64

	// Context is tried on contextPhotos or more, fitted to the detections above contextScore,
	// and kept if it raises the AP by the share contextGain, which noise seldom does.
	contextPhotos             int
	contextScore, contextGain float64
	// companyDoubt is the number of photos added to each count of two classes together.
	companyDoubt float32

	// Below poorAP the whole model is warned of, and below uselessAP a class with warnBoxes or more.
	poorAP, uselessAP float64
	warnBoxes         int
	// The AP's interval comes from so many resamplings, and says too little from widestInterval on.
	resamplings    int
	widestInterval float64
	// The suggested threshold is at least leastThreshold, and untriedThreshold without a trial.
	leastThreshold, untriedThreshold float64
}

var tuning = settings{
	hitIoU: 0.5, weakScore: 1e-4,
	usualIntercept: 0.5, usualBoxes: 30, sharedPrecision: 1, viewPrecision: 4, leastSlope: 0.5, rounds: 2,
	passedShare: 1.0 / 3, passedPerPhoto: 40, highestFloor: -4, untriedFloor: -12,
	contextPhotos: 100, contextScore: 0.003, contextGain: 0.005, companyDoubt: 3,
	poorAP: 0.05, uselessAP: 0.01, warnBoxes: 3, resamplings: 200, widestInterval: 0.5,
	leastThreshold: 0.1, untriedThreshold: 0.5,
}
