package modelfile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"

	"github.com/hierdet/hdet/internal/safetensors"
)

// partSums returns the checksums of the metadata and of each tensor that f holds.
func (f *File) partSums(meta metadata) map[string]uint32 {
	table := crc32.MakeTable(crc32.Castagnoli)
	sums := map[string]uint32{"": crc32.Checksum(fmt.Appendln(nil, meta.Kind, meta.Version, meta.Classes, meta.Groups, meta.Settings), table)}
	for name, t := range f.Bytes {
		sums[name] = crc32.Checksum(t.Data, table)
	}
	for name, t := range f.Floats {
		data, _ := binary.Append(nil, binary.LittleEndian, t.Data) // fails only for types of no fixed size
		sums[name] = crc32.Checksum(data, table)
	}
	return sums
}

// ReadParts is [Read] for a large file. If that was written in parts, it reads only the tensors that
// are wanted, and verifies each by its CRC-32C, which is many times faster than the file's SHA-256.
func ReadParts(path string, wanted func(tensor string) bool) (*File, error) {
	// Read explains whatever goes wrong up to the header.
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return Read(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return Read(path)
	}
	defer file.Close()
	stored, meta, err := readHeader(file, info.Size())
	if err != nil || meta.Parts == "" {
		return Read(path)
	}
	stored.Tensors = slices.DeleteFunc(stored.Tensors, func(t safetensors.Tensor) bool { return !wanted(t.Name) })
	f, err := unpack(stored, meta, stored.Bytes)
	if err == nil {
		err = f.verifyParts(meta)
	}
	return named(path, f, err)
}

func (f *File) verifyParts(meta metadata) error {
	var written map[string]uint32
	if json.Unmarshal([]byte(meta.Parts), &written) != nil {
		return errors.New("its metadata cannot be read")
	}
	for name, sum := range f.partSums(meta) {
		if want, ok := written[name]; !ok || sum != want {
			return errors.New("its checksum does not match")
		}
	}
	return nil
}
