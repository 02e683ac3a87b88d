// Package similarity finds the items that are of the same class as a query, and sorts
// unlabelled items into known and new classes. Items are pictures, motion clips or vectors.
//
// Known classes teach it which features vary within a class, under a learned tree of
// Normal-Gamma priors (Salakhutdinov, Tenenbaum and Torralba, 2012). An item x scores
//
//	log p(x | the query's class) - log p(x | any known class, or a stranger)
//
// so an item that some other class explains well falls back. The query's class may be
// new or one of the known; the likelier of the two readings counts for each item.
//
// The descriptor "dinov2" needs no known classes. Its prior is built in, and the classes that it
// weighs a query against are the neighbourhoods of the unlabelled gallery. Its index also holds
// regions of each photo, so that [Index.Search] can find what lies in a box.
package similarity
