// Package train learns a many-class detector from labelled photos, and adds classes
// to one that is trained.
//
// The recipe has six stages, and every setting in it comes from the data.
//
//  1. Read the photos, and hold a sixth of them out.
//  2. Describe each box. The classes' mean descriptors give the tree, and each group
//     gets its views.
//  3. Fit the proposer. For HOG that is a root template for each view, from latent
//     positives and mined hard negatives.
//  4. Run the proposer over the photos, for candidates.
//  5. Fit the class weights to their features: presence weights summed along the tree,
//     and a discriminant among siblings under their pooled within-class covariance.
//  6. Fit a second stage, with parts, to the candidates that the first passes.
//
// The weights are calibrated on photos that a trial fit did not see, and refitted to all.
//
// The same data, options and seed give the same model on one machine, whatever
// the number of jobs, and however often the run was stopped and resumed.
package train
