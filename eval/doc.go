// Package eval scores detections against a labelled set, and rankings by their ROC curves.
// Package eval/report turns the figures into plots and a page.
//
// Classes are joined by name. Unlabelled pictures are left out whole. A class with no
// boxes has no AP and is in no mean. Within a picture and a class, detections are taken
// from the highest score down. Below, p(r) is the best precision at any recall of r or more.
//
// # VOC
//
// Each detection is compared with the box that it overlaps most. If their intersection
// over union is at least 0.5, the detection is a hit when that box is still free, a false
// alarm when it is taken, and left out when the box is ignored. A detection that finds no
// box is a false alarm. A false alarm is left out if half of it lies inside a crowd of its
// class. Equal scores are ranked by the picture's position in the set, then by the
// detection's position in its list.
//
//	voc12: AP = the integral of p(r) over [0, 1]
//	voc07: AP = the mean of p(r) at r = 0, 0.1, ..., 1
//
// # COCO
//
// The 100 best detections of a class in a picture count. At each least overlap t = 0.5,
// 0.55, ..., 0.95, a detection takes the free box that it overlaps most; failing that, an
// ignored box or a crowd, which leaves it out. Its overlap with a crowd is the share of it
// that lies inside. Boxes are as labelled, not clipped. Equal scores are ranked by the
// picture's id, then by position in the list.
//
//	coco: AP = the mean of p(r) over all t, and r = 0, 0.01, ..., 1
//
// For a range of areas, the other boxes are ignored, and so are detections of other areas
// that find no box. Unlike pycocotools, this package obeys "ignore", ignores boxes of no
// area, matches an annotation whose id is 0, and accepts an empty list of results.
//
// # LVIS
//
// As COCO, but the 300 best detections in a picture count, whatever their classes, and those of no
// area are then dropped. It adds the mean AP of the classes that the set calls rare, common and frequent.
//
// # Partly checked sets
//
// Under every protocol, a detection that would be a false alarm is left out if its picture was not checked
// for its class ([dataset.Item.Checked]), or if half of it lies in a region that was labelled for no class.
package eval
