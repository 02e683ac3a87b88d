// Package dbm trains restricted and deep Boltzmann machines (Salakhutdinov and Hinton, 2009)
// on pictures, vectors, counts and motion, and on pictures together with their tags.
//
// Each hidden layer of a deep machine is first pretrained as an RBM. The whole then climbs
//
//	E[x_l x_(l+1)' | data, by mean field] - E[x_l x_(l+1)' | model, by persistent chains]
//
// with centred units, at a rate that falls to 0. Any sampler of package temper can drive the
// chains. Binary inputs are drawn anew from their intensities in every epoch.
//
// Likelihoods are in nats an item. That of a deep machine is the mean-field lower bound.
// Both rest on an estimate of log Z by annealed importance sampling, whose errors tend
// to flatter the model.
package dbm
