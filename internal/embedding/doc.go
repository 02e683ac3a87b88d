// Package embedding describes a photo, and the things in it, by DINOv2's last block.
//
// A photo's vector is the sum of its class token and its mean cell, each at unit length.
//
// Its regions come from Ward's clustering of the cells, in which only neighbours merge. The last
// 12 clusters and the 11 unions above them are kept, so an object is a region whether it is one
// cluster or several. No labelled box has a part in that. A region's vector is its mean cell,
// whitened and then rounded to 4 bits; a query's box is described in the same way, unrounded.
//
// The program in the folder make learns the [Prior].
package embedding
