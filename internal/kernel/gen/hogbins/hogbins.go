// Package hogbins holds the edges of HOG's bins, for the assembly and for its Go twin.
package hogbins

// Edges are the tangents of 10, 30, 50 and 70 degrees as rise and run. No
// fraction with terms up to 255 lies between one of them and the true value.
var Edges = [4][2]int16{{46, 261}, {153, 265}, {317, 266}, {261, 95}}
