// Package eval scores detections against a labelled set.
//
// # Matching
//
// Classes are joined by name. Within a picture and a class, detections are taken
// from the highest score down, and each is compared with the box that it overlaps
// most. If their intersection over union is at least 0.5, the detection is a hit
// when that box is still free, a false alarm when it is taken, and left out when
// the box is ignored. A detection that finds no box is a false alarm. A false alarm
// is left out if half of it lies inside a crowd of its class. Unlabelled pictures
// are left out whole.
//
// Equal scores are ranked by the picture's position in the set, then by the
// detection's position in its list.
//
// # Average precision
//
// With p(r) the best precision at any recall of r or more,
//
//	voc12: AP = the integral of p(r) over [0, 1]
//	voc07: AP = the mean of p(r) at r = 0, 0.1, ..., 1
//
// A class with no boxes has no AP and is in no mean.
package eval
