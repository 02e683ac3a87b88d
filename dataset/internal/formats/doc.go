// Package formats reads the label files of labelling tools, a source file for each.
//
// A reader turns one file into a [Sheet]: pictures' names and their boxes, in half-open
// pixels from 0 or in fractions. It opens no picture; package dataset finds the pictures and
// repairs the boxes, alike for every format. A new format needs a reader, a case in
// [Recognise], its name in [Supported], and a fuzz target in package dataset.
package formats
