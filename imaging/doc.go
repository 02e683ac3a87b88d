// Package imaging decodes, resamples and draws on pictures.
//
// Coordinates are in pixels of the upright picture. The origin is the top left
// corner of the top left pixel, x runs right and y runs down, so pixel (i, j)
// covers [i, i+1) x [j, j+1) and has its centre at (i+0.5, j+0.5). A [Box] is
// half-open in the same coordinates. Every other convention ends in the readers
// and writers of package dataset.
package imaging
