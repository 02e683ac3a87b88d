// Package hierprior puts classes in a tree, so that a class with few examples
// can borrow from its group.
//
// The tree has two levels: a root, groups, and classes. Its prior is the Chinese
// restaurant process with concentration gamma, under which n classes fall into K
// groups of sizes n_k with probability
//
//	gamma^K * prod_k (n_k - 1)! / (gamma (gamma+1) ... (gamma+n-1)).
//
// A [Sampler] draws trees from the posterior, given the [Evidence] of any model
// of a group; [Directions] is the model that the detector uses.
//
// A class's weights are a sum along its path, global + group + class, each term
// under its own zero-mean Gaussian prior. [Problem] finds the most probable
// terms for a classifier.
package hierprior
