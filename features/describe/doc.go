// Package describe turns a whole picture into one vector.
//
// A descriptor is a list of blocks, written with "+" between their names:
//
//	gist     energy of Gabor filters at 4 scales and 8 orientations, on a 4x4 grid
//	hog      the detector's HOG: coarse cells, and fine cells pooled on a 4x4 grid
//	colour   soft histograms of opponent colours, in three horizontal bands
//	texture  texture of textures: 9 filters, rectified and halved, three levels deep
//	patches  rectified responses to whitened patches learned by k-means: patches of
//	         pixels for photos, and of stroke directions for drawings
//	strokes  for drawings: edge directions, after the ink has been centred and
//	         scaled by its moments
//	ink      for drawings: the pixels, after the same centring and scaling
//	pixels   the picture itself, at the usual size of its set
//
// Pictures are stretched to a square first. All blocks but those two are square roots of
// energies or counts, which evens out their variances. Each block is then scaled so
// that all vary equally over a sample of the set.
package describe
