// Package dataset reads labelled pictures as labelling tools saved them.
//
// [Open] recognises the formats of the usual tools by their content, and returns the
// one [Dataset] type, and [Join] makes one of several;
// [Dataset.WriteCOCO] and [Dataset.Write] convert it, and
// [Dataset.ReadResults] joins a detector's output to it. [OpenExamples] reads sets with
// one label an item, and [Get] downloads the usual ones. Nothing is ever written into a set.
//
// Boxes are [imaging.Box] values: in pixels, from 0, half-open. Other conventions
// end here:
//
//	COCO     [x, y, w, h]               as it is
//	imglab   left, top, width, height   as it is
//	VOC      xmin, ymin, xmax, ymax     counts pixels from 1 and includes both ends: X = xmin-1, W = xmax-xmin+1
//	YOLO     centre and size            fractions of the picture, as are Open Images' corners
//	others   corners, or any shape      the hull of its points
//
// A flaw that has one safe repair is repaired and listed in [Dataset.Problems]. A
// flaw that has none is an error naming the file and the line; where each picture
// has its own label file, it costs only that picture.
package dataset
