// Package mocap reads, writes and draws motion capture, and turns it into rows of numbers.
//
// A [Clip] is a [Skeleton] and a row of channel values for each frame. A joint lies at its
// offset from its parent, in the parent's frame; position channels replace the offset, as they
// do in Blender and assimp. Vectors are columns, and a joint that lists its rotations as Z, X, Y
// turns by Rz Rx Ry. Lengths stay in the file's unit.
//
// An ASF bone becomes the joint at which that bone starts, as it would be in a BVH file. With C
// the bone's axes, and its degrees of freedom listed as rx ry rz, it turns by C Rz Ry Rx C'.
//
// Y is up, unless the body is clearly tallest along Z, both at rest and in motion, or is a human one
// that stands on Z = 0. Joints above the hips, such as a dummy root, are neither drawn nor learned from.
package mocap
