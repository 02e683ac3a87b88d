// Package oneshot recognises a new class from a few examples, having learned from other
// classes how classes vary. Items are pictures, motion clips or vectors.
//
// [Train] fits one method to known classes, [Model.Classify] sorts items into new ones,
// and [Evaluate] compares methods under the protocol of [eval.FewShot]. The function [Classify]
// needs no training: it stands on a pretrained network, and can answer "none of these". The methods are
//
//	normal-gamma       a class-specific metric from a learned tree of Normal-Gamma priors
//	normal-gamma-flat  the same with one prior for all classes
//	hdp-dbm            topics over a deep Boltzmann machine's features, under a learned tree
//	flat-hdp-dbm       the same without groups
//	dbm                distance between that machine's features
//	nearest-whitened   distance to the examples' mean, in the whitened space of normal-gamma
//	nearest            distance to the examples' mean
//
// A name may end in a colon and a descriptor of package describe, as in "nearest:gist".
package oneshot
