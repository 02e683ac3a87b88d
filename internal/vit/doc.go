// Package vit is the forward pass of DINOv2 (Oquab et al., 2023), a vision transformer, read
// from the config.json and model.safetensors that the transformers library writes.
//
// A picture is cut into cells of 14 by 14 pixels, normalised by ImageNet's mean and deviation.
// Each cell, the class token and any registers are a token x, and each block takes
//
//	x += scale1 * Output(softmax(Q K' / 8) V),  where Q, K, V = QKV(LayerNorm1(x)), for each head of 64 channels
//	x += scale2 * Down(GELU(Up(LayerNorm2(x))))
//
// Position embeddings are resized bicubically to the picture's grid. Tokens are kept in the
// order cells, row after row, then the class token, then the registers.
//
// There are two passes. The exact one is float32 throughout. The quantised one takes every
// product within the blocks in 8 bits (see package strip), and gives the same bits on every
// processor. Neither depends on the number of threads.
package vit
