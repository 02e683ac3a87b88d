// Package boxhead proposes boxes of objects of any class, from a frozen network's cells.
//
// Inside the package, lengths are in cells, and cell (i, j) covers [i, i+1) x [j, j+1).
//
// # The first stage
//
// A linear stem maps a cell's four depths, standardised, to the trunk's channels. Residual
// blocks follow, each a 3x3 convolution that hears its neighbours through a bottleneck. Early on,
// each cell also hears from the cells that look like it: their number, and the mean and spread of
// their positions, which for a uniform object already give its box. A cell then has three slots,
// for small, middling and large objects, so that it can give a helmet, its rider and the horse.
// A slot holds four distances and a score.
//
// # The second stage
//
// The best distinct boxes are looked at again. A lattice of points straddles each side, and
// samples a map of that side's own. The samples are gated by the box's mean features, so that
// they can say whether a point belongs to this object, and are pooled by their maximum along the
// side, since a box touches its object at one point. From that profile, layers that the four sides
// share give the side's shift; all four together give the box's quality and objectness. The best
// of the moved boxes go through this stage once more. Then all are suppressed, and each survivor is
// averaged with those that agree with it. Its score is a geometric mean of the stages' scores.
//
// # Training
//
// Both stages lose, on each axis, 1 less the generalised IoU of two intervals. A slot learns the
// object that best combines nearness and overlap with its own guess, and its score learns that fit
// relative to the object's best slot, as in task-aligned assignment (Feng et al., 2021). The second
// stage learns from the first one's boxes and from jittered objects. Quality's target is the moved
// box's IoU, near objects only; objectness's rises from 0 to 1 as that IoU goes from 0.4 to 0.9.
//
// Photos are cropped and mirrored as cells, so the network runs once for each. Mirroring the grid
// does not mirror what a cell says about its own inside, so some of the stem's channels change
// sign with it: those are free to learn where in the cell an edge lies.
//
// The optimiser is Muon. The stem's steps are taken in whitened inputs, since the directions that
// place an edge vary far less than those that name an object. The weights are rounded to 8 bits at
// the end, so a stored head is exactly the one that ran. The program in the folder make trains the
// built-in head.
package boxhead
