// Package train learns a many-class detector from labelled photos, and adds classes
// to one that is trained.
//
// The recipe has six stages, and every setting in it comes from the data.
//
//  1. Read the photos, and hold a sixth of them out.
//  2. Whiten a portrait of each box. The classes' mean portraits give the tree, and
//     say which classes may be mirrored or turned. Cluster the boxes into a few
//     shapes, and each group's boxes into views.
//  3. Start each view's template as whitened HOG; then, in turns, place the
//     positives where the template likes them best, mine hard negatives for all
//     views in one pass, and refit.
//  4. Scan the photos for candidates.
//  5. Fit the judge to their crops: presence weights summed along the tree, and a
//     discriminant among siblings under their pooled within-class covariance.
//  6. Fit a second judge, with parts, to the candidates that the first passes.
//
// Each judge is calibrated on photos that a trial fit did not see, and refitted to all.
//
// The same data, options and seed give the same model on one machine, whatever
// the number of jobs, and however often the run was stopped and resumed.
package train
