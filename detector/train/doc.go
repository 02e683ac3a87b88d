// Package train learns a many-class detector from labelled photos.
//
// The recipe has six stages, and every setting in it comes from the data.
//
//  1. Read the photos, and hold a sixth of them out.
//  2. Whiten a portrait of each box. The classes' mean portraits give the tree,
//     and say which classes may be mirrored.
//  3. Cluster the boxes into a few shapes, and each group's boxes into views.
//  4. Start each view's template as whitened HOG; then, in turns, place the
//     positives where the template likes them best, mine hard negatives for all
//     views in one pass, and refit.
//  5. Scan the photos for candidates and fit the judge to their crops: presence
//     weights summed along the tree, and a discriminant among siblings under
//     their pooled within-class covariance.
//  6. Calibrate on candidates that each fit did not see, score the held-out
//     photos, and refit the judge to all photos.
//
// The same data, options and seed give the same model on one machine, whatever
// the number of jobs.
package train
