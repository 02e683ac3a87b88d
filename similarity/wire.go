package similarity

import (
	"encoding/binary"
	"errors"
	"slices"
)

// wireSettings is the JSON of an index's file. The tags are the file format.
type wireSettings struct {
	Root     string `json:"root"`
	Absolute string `json:"absolute"`
	Teacher  string `json:"teacher"`
}

// entryList is stored as, for each entry, its size, its time and the length of its name,
// all little-endian int64, and then the name. Names need not be UTF-8.
type entryList []entry

const entryHead = 24

func (l entryList) MarshalBinary() (data []byte, _ error) {
	for _, e := range l {
		for _, n := range []int64{e.Size, e.Modified, int64(len(e.Name))} {
			data = binary.LittleEndian.AppendUint64(data, uint64(n))
		}
		data = append(data, e.Name...)
	}
	return data, nil
}

func (l *entryList) UnmarshalBinary(data []byte) error {
	text := string(data) // which all the names share
	*l = slices.Grow(*l, len(data)/(2*entryHead))
	for len(data) > 0 {
		if len(data) < entryHead || binary.LittleEndian.Uint64(data[16:]) > uint64(len(data)-entryHead) {
			return errors.New("the list is cut short")
		}
		number := func(i int) int64 { return int64(binary.LittleEndian.Uint64(data[8*i:])) }
		*l = append(*l, entry{Name: text[len(text)-len(data)+entryHead:][:number(2)], Size: number(0), Modified: number(1)})
		data = data[entryHead+number(2):]
	}
	return nil
}
