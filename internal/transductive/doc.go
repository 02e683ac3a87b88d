// Package transductive infers classes from a prior and from the unlabelled items at hand.
//
// The prior is a [Space]: a centre, and a whitening of what varied within some known classes.
// Each item of a gallery is then read as one example of a class, of which its nearest neighbours
// are further examples, each in part. A neighbour's weight is the excess of its cosine over that
// of the 25th, as seen from both sides. These classes serve three times:
//
//  1. Their scatter, and the spread of their means, update the prior's space.
//  2. An item stands at its class's mean, which is far less noisy than the item.
//  3. Their mixture is the density against which a query's class is weighed.
//
// In each dimension of the updated space, a query's class has a precision with a Gamma prior,
// which its examples' scatter updates, so its predictive is a Student-t. With m the mean of an
// item's class, the item scores
//
//	log p(m | the query's class) - log p(m | any class of the gallery)
//
// All vectors have unit length, and log densities are tempered, since dimensions are not independent.
package transductive
