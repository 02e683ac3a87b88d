// Package features turns pictures into grids of cells, each a short vector, and
// whitens windows of those cells.
//
// # HOG
//
// Channels 0 to 31 are the histograms of oriented gradients of Felzenszwalb,
// Girshick, McAllester and Ramanan, in the order and units of voc-release5. Each
// pixel takes the central differences of its strongest colour plane. Their
// direction is snapped to the nearest of 18 bins, bin o lying 20*o degrees from
// the x axis towards the y axis, which points down. Their length is shared
// bilinearly among the four nearest cells, giving each cell a histogram h. Each of
// the four 2x2 blocks around a cell gives it a factor
//
//	n = 1 / sqrt(0.0001 + sum over the block's cells and o < 9 of (h[o] + h[o+9])^2)
//
// and its channels are
//
//	 0-17  0.5 * sum over blocks of min(n * h[o], 0.2)
//	18-26  0.5 * sum over blocks of min(n * (h[o] + h[o+9]), 0.2)
//	27-30  0.2357 * sum over o of min(n * h[o], 0.2), for the block to the
//	       lower right, upper right, lower left and upper left
//	   31  1 for a cell outside the image, whose other channels are 0
//
// There is one departure. An exactly vertical gradient lies between two bins that
// mirroring exchanges. voc-release5 gives it to the first; here each gets half, so
// that the features of a mirrored picture are the mirrored features.
//
// # Colour
//
// With [Spec.Colour], eight more channels, each in [0, 0.4], come from the cell's
// mean red, green and blue. With M the largest of the three, C its excess over the
// smallest, Y their mean, and A the mean of Y over the 3x3 cells around:
//
//	32-37  0.4 * sqrt(C / (M + 24)), shared linearly between the two nearest of
//	       the hues red, yellow, green, cyan, blue and magenta
//	   38  0.4 * Y / 255
//	   39  0.2 + 0.2 * (Y - A) / (A + 24), at most 0.4
//
// # A network's cells
//
// A [Network] gives the cells of DINOv2, a vision transformer trained without labels, or one
// vector for a whole picture. A cell covers 14x14 pixels of the resized picture.
//
// # Layout
//
// Maps, windows and templates are cell-major: channel c of cell (x, y) is element
// (y*cols+x)*channels+c. Values are in the feature units above, except in a
// [ByteMap], which holds them times [ByteScale].
//
// # Whitening
//
// A [Background] estimates the mean cell, and the covariance of two cells as a
// function of their offset alone. From these a [Whitener] assembles the covariance
// Sigma of a window of any size and factors Sigma + ridge*I as L L'. Then
// L^-1 (x - mean) is a whitened window, and (Sigma + ridge*I)^-1 (x - mean) is the
// linear discriminant of windows like x against the background.
package features
