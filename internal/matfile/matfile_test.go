package matfile

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	mt "github.com/hierdet/hdet/internal/matfile/mattest"
)

func sample(compressed bool) []byte {
	pet := func(name string, legs float64) mt.Record {
		return mt.Record{}.With("name", mt.Text(name)).With("legs", mt.Numbers(legs))
	}
	return mt.File(mt.Record{}.
		With("pets", mt.Struct(pet("bird", 2), pet("né 🐕", 4))).
		With("box", mt.Cells(mt.Numbers(1, 2, 3, 4, 5, -6.5).Shaped(2, 3), mt.Numbers(), mt.Text("acbd").Shaped(2, 2))), compressed)
}

func TestNestedArrays(t *testing.T) {
	for _, compressed := range []bool{false, true} {
		file, err := Parse(sample(compressed))
		if err != nil {
			t.Fatal(err)
		}
		pets, box := file.Field("pets"), file.Field("box")
		name, _ := pets.At(1).Field("name").Text()
		legs, _ := pets.At(1).Field("legs").Float()
		rows, _ := box.At(2).Text()
		got := fmt.Sprintf("%v %d %s %g %v %v %d %q", file.Fields(), pets.Len(), name, legs, box.At(0).Dims(), box.At(0).Floats(), box.At(1).Len(), rows)
		if want := `[pets box] 2 né 🐕 4 [2 3] [1 2 3 4 5 -6.5] 0 "ab\ncd"`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if _, ok := pets.At(2).Field("name").At(0).Text(); ok || file.Field("none").Kind() != Other {
			t.Error("a missing value was found")
		}
	}
}

// MATLAB stores whole doubles in the smallest type, and short data inside its tag.
func TestBigEndianNarrowStorage(t *testing.T) {
	data := fmt.Appendf(nil, "%-124s\x01\x00MI", "MATLAB 5.0 MAT-file")
	for _, word := range []uint32{14, 48, 6, 8, classDouble, 0, 5, 8, 1, 2, 1<<16 | 1, 'x' << 24, 4<<16 | 3, 0xfffe_0100} {
		data = binary.BigEndian.AppendUint32(data, word)
	}
	file, err := Parse(data)
	if got := file.Field("x").Floats(); err != nil || !slices.Equal(got, []float64{-2, 256}) || !Recognise(data) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestRefusals(t *testing.T) {
	one := func(a mt.Array) []byte { return mt.File(mt.Record{}.With("x", a), false) }
	deep := mt.Numbers(1)
	for range maxDepth {
		deep = mt.Cells(deep)
	}
	flipped := sample(true)
	flipped[len(flipped)-1] ^= 1
	for want, data := range map[string][]byte{
		"not a MATLAB file":  []byte(strings.Repeat("text ", 40)),
		"v7.3":               fmt.Appendf(nil, "%-124s\x00\x02IM", "MATLAB 7.3 MAT-file"),
		"cut short":          sample(true)[:200],
		"checksum":           flipped,
		"limit of 200":       one(deep),
		"declares more data": one(mt.Cells(mt.Numbers(1)).Shaped(1<<30, 1<<30, 1<<30)),
		"of 9 elements":      one(mt.Numbers(1).Shaped(3, 3)),
		"negative size":      one(mt.Numbers(1).Shaped(-1, -1)),
	} {
		path := filepath.Join(t.TempDir(), "bad.mat")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), path) {
			t.Errorf("got %v, want the path and %q", err, want)
		}
	}
}

// Each variable is within the limit, and holds nothing after its tag, so inflating one would fail otherwise.
func TestInflatedSizeIsLimitedBeforeInflating(t *testing.T) {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	if _, err := w.Write([]byte{14, 0, 0, 0, 0, 0, 0, 0x90}); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	packed.Write(make([]byte, 3<<20-packed.Len()))
	variable := append([]byte{15, 0, 0, 0, 0, 0, 0x30, 0}, packed.Bytes()...)
	if _, err := Parse(slices.Concat(sample(true)[:headerSize], variable, variable)); err == nil || !strings.Contains(err.Error(), "4 GiB") {
		t.Errorf("got %v", err)
	}
}

func TestFileWrittenByMatlab(t *testing.T) {
	path := filepath.Join(os.Getenv("HDET_DATA"), "dpm-models", "car_final.mat")
	if _, err := os.Stat(path); err != nil {
		t.Skip("needs dpm-models under HDET_DATA")
	}
	file, err := Read(path)
	model := file.Field("model")
	if class, _ := model.Field("class").Text(); err != nil || class != "car" || model.Field("filters").Len() != 54 {
		t.Errorf("got class %q, %d filters, %v", class, model.Field("filters").Len(), err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample(false))
	f.Add(sample(true))
	var visit func(t *testing.T, v *Value)
	visit = func(t *testing.T, v *Value) {
		if _, ok := v.Text(); ok != (v.Kind() == Char) || v.Kind() == Numeric && len(v.Floats()) != v.Len() {
			t.Errorf("a value of kind %d disagrees with its content", v.Kind())
		}
		for i := range v.items {
			visit(t, &v.items[i])
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, err := Parse(data); err == nil {
			visit(t, file)
		}
	})
}
