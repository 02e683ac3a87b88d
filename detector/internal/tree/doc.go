// Package tree learns the prior that the classes' weights share, for any kind of features:
//
//	w = global + group + own.
//
// Each term is Gaussian about zero. Of a class's whole variance, the global term has the share G, and
// its group's has the share rho of the rest. Each group has its own rho, drawn from a distribution
// over a grid. The groups follow a Chinese restaurant process. G, that distribution, each rho, the
// process's concentration and the groups are all learned, by the one marginal likelihood.
//
// The data are whitened descriptors of the classes' boxes, taken against the background's. Their mean
// is the class's linear discriminant, so it is w itself, seen through noise that falls with the number
// of boxes. That makes the likelihood Gaussian, and [hierprior.Directions] integrates the terms out.
//
// [Learn] finds the groups, and [Measure] the variances of any tree. Package classify then fits the
// terms to the candidates under those variances, with siblings competing. [Place] is the same
// inference for one more class.
package tree
