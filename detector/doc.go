// Package detector finds objects of many classes in a picture.
//
// A [Model] is immutable and safe to share. A [Scanner] holds the scratch space
// for one goroutine, and should be reused from picture to picture. Package
// detector/train makes models, and detector/importer converts published ones.
//
// A score estimates the probability that a detection is right: that an object of
// its class overlaps its box by at least half. Scores are comparable between
// classes. In a trained model classes compete for an object, so at a low threshold one
// box may come back under several classes, whose scores sum to at most 1. Imported
// classes are independent.
package detector
