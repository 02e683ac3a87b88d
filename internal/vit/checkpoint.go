package vit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/hierdet/hdet/internal/safetensors"
)

const (
	// Patch is the side of a cell, in pixels.
	Patch = 14

	patchValues = 3 * Patch * Patch
	headSize    = 64
	maxConfig   = 16 << 20
)

// Config is the shape of a network.
type Config struct {
	Kind       string  `json:"model_type"`
	Channels   int     `json:"hidden_size"`
	Blocks     int     `json:"num_hidden_layers"`
	Heads      int     `json:"num_attention_heads"`
	Ratio      int     `json:"mlp_ratio"`
	Registers  int     `json:"num_register_tokens"`
	ImageSize  int     `json:"image_size"`
	PatchSize  int     `json:"patch_size"`
	Epsilon    float32 `json:"layer_norm_eps"`
	Activation string  `json:"hidden_act"`
	Biased     bool    `json:"qkv_bias"`
	SwiGLU     bool    `json:"use_swiglu_ffn"`
}

const plainKind, registersKind = "dinov2", "dinov2_with_registers"

// ReadConfig reads a config.json. Errors start with the path.
func ReadConfig(path string) (Config, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxConfig {
		return Config{}, fmt.Errorf("%s: the file is over the limit of 16 MiB for a network's configuration", path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return Config{}, err
	}
	c, err := parseConfig(text)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func parseConfig(text []byte) (Config, error) {
	// What the file leaves out is as in transformers.
	c := Config{Channels: 768, Blocks: 12, Heads: 12, Ratio: 4, Registers: 4, ImageSize: 224, PatchSize: Patch, Epsilon: 1e-6, Activation: "gelu", Biased: true}
	err := json.Unmarshal(text, &c)
	if c.Kind == plainKind {
		c.Registers = 0
	}
	within := func(n, most int) bool { return n >= 1 && n <= most }
	switch {
	case err != nil && c.Kind == "":
		return c, fmt.Errorf("not a network's configuration: %w", err)
	case c.Kind != plainKind && c.Kind != registersKind:
		return c, fmt.Errorf("the model_type is %q, and hdet runs only %s and %s", c.Kind, plainKind, registersKind)
	case err != nil:
		return c, err
	case c.SwiGLU || c.Activation != "gelu":
		return c, fmt.Errorf("hdet runs only networks whose activation is GELU, not SwiGLU or another (hidden_act is %q)", c.Activation)
	case !within(c.Heads, 64) || c.Channels != headSize*c.Heads || c.PatchSize != Patch:
		return c, fmt.Errorf("hdet runs up to 64 heads of %d channels on patches of %d pixels, not %d heads in %d channels on patches of %d",
			headSize, Patch, c.Heads, c.Channels, c.PatchSize)
	case !within(c.Blocks, 128) || !within(c.Ratio, 16) || !within(c.Registers+1, 65) || !within(c.side(), 256) || c.Epsilon <= 0:
		return c, fmt.Errorf("a size is outside the limits: 128 blocks, an mlp_ratio of 16, 64 registers, an image_size of %d, a positive layer_norm_eps", 256*Patch)
	}
	return c, nil
}

// side is that of the grid for which positions are stored.
func (c Config) side() int { return c.ImageSize / Patch }

func (c Config) hidden() int { return c.Ratio * c.Channels }

// Tokens returns the number of tokens in a pass over so many cells.
func (c Config) Tokens(cells int) int { return cells + 1 + c.Registers }

// Work returns the multiply-adds of the blocks' linear layers and of their attention.
func (c Config) Work(cells int) (linear, attention float64) {
	tokens, channels := float64(c.Tokens(cells)), float64(c.Channels)
	each := float64(c.Blocks) * tokens * channels
	return each * channels * float64(4+2*c.Ratio), each * 2 * tokens
}

// checkpoint is an open model.safetensors.
type checkpoint struct {
	Config
	file    *safetensors.File
	tensors map[string]safetensors.Tensor
}

func openCheckpoint(c Config, f *os.File) (*checkpoint, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	file, err := safetensors.Open(f, info.Size())
	if err != nil {
		return nil, err
	}
	tensors := map[string]safetensors.Tensor{}
	for _, t := range file.Tensors {
		tensors[t.Name] = t
	}
	return &checkpoint{c, file, tensors}, nil
}

// reader reads tensors until one fails, and keeps the error.
type reader struct {
	*checkpoint
	prefix string
	// skim checks the names, types and shapes, and reads nothing.
	skim bool
	// arena holds all that was read, so that its memory can be used again.
	arena []float32
	err   error
}

func (r *reader) read(name string, shape ...int) []float32 {
	name = r.prefix + name
	t, ok := r.tensors[name]
	if !ok {
		t, ok = r.tensors[r.Kind+"."+name] // a network saved with a classifier on top
	}
	switch {
	case !ok:
		r.err = cmp.Or(r.err, fmt.Errorf("it has no tensor %q, so it is not the DINOv2 that config.json describes", name))
	case !slices.Equal(t.Shape, shape):
		r.err = cmp.Or(r.err, fmt.Errorf("tensor %q has shape %v, where config.json calls for %v", name, t.Shape, shape))
	default:
		r.err = cmp.Or(r.err, t.CheckFloats())
	}
	if r.err != nil || r.skim {
		return nil
	}
	start := len(r.arena)
	if r.arena, r.err = r.file.Floats(r.arena, t); r.err != nil {
		return nil
	}
	return r.arena[start:]
}

// affine is the gain and bias of a LayerNorm.
type affine struct{ gain, bias []float32 }

// dense is a linear layer, with a row of weights for each output.
type dense struct{ weights, bias []float32 }

// block is one block's weights as they are published.
type block struct {
	norm1, norm2          affine
	qkv, output, up, down dense
	scale1, scale2        []float32
}

// embedding is what lies outside the blocks.
type embedding struct {
	patches                     dense
	positions, class, registers []float32
	norm                        affine
}

func (r *reader) affine(name string) affine {
	return affine{r.read(name+".weight", r.Channels), r.read(name+".bias", r.Channels)}
}

func (r *reader) dense(name string, outputs, inputs int) dense {
	return dense{r.read(name+".weight", outputs, inputs), r.read(name+".bias", outputs)}
}

func (r *reader) embedding() embedding {
	c := r.Channels
	r.prefix = ""
	e := embedding{norm: r.affine("layernorm")}
	r.prefix = "embeddings."
	e.patches = dense{r.read("patch_embeddings.projection.weight", c, 3, Patch, Patch), r.read("patch_embeddings.projection.bias", c)}
	e.positions, e.class = r.read("position_embeddings", 1, 1+r.side()*r.side(), c), r.read("cls_token", 1, 1, c)
	if r.Registers > 0 {
		e.registers = r.read("register_tokens", 1, r.Registers, c)
	}
	return e
}

// block reads a block into the arena, over whatever that held.
func (r *reader) block(i int) (b block) {
	c := r.Channels
	r.prefix, r.arena = fmt.Sprintf("encoder.layer.%d.", i), r.arena[:0]
	if !r.skim {
		r.arena = slices.Grow(r.arena, (4+2*r.Ratio)*c*c+(11+r.Ratio)*c)
	}
	names := []string{"attention.attention.query", "attention.attention.key", "attention.attention.value"}
	for _, name := range names {
		r.read(name+".weight", c, c)
	}
	b.qkv = dense{r.arena, make([]float32, 3*c)}
	for i, name := range names {
		if r.Biased {
			copy(b.qkv.bias[i*c:], r.read(name+".bias", c))
		}
	}
	b.norm1, b.norm2 = r.affine("norm1"), r.affine("norm2")
	b.output, b.up, b.down = r.dense("attention.output.dense", c, c), r.dense("mlp.fc1", r.hidden(), c), r.dense("mlp.fc2", c, r.hidden())
	b.scale1, b.scale2 = r.read("layer_scale1.lambda1", c), r.read("layer_scale2.lambda1", c)
	return b
}

// check makes sure that the file holds every tensor, before anything is sized by the configuration.
func (c *checkpoint) check() error {
	r := reader{checkpoint: c, skim: true}
	r.embedding()
	for i := range c.Blocks {
		r.block(i)
	}
	beyond := reader{checkpoint: c, skim: true}
	if beyond.block(c.Blocks); beyond.err == nil {
		return fmt.Errorf("it has more than the %d blocks that config.json describes", c.Blocks)
	}
	return r.err
}

func finite(values []float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) })
}
