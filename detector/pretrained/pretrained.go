// Package pretrained holds a detector of the 20 classes of PASCAL VOC2007, trained by hdet on
// that set's trainval split. These commands made it:
//
//	hdet train --dataset voc2007 --memory 8G --compact --out run
//	gzip -9 -n < run/model.hdet > voc2007.hdet.gz
//
// It is compact, so classes cannot be added to it.
package pretrained

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"io"

	"github.com/hierdet/hdet/detector"
)

//go:embed voc2007.hdet.gz
var voc2007 []byte

// VOC2007 unpacks the model. Each call does so anew.
func VOC2007() (*detector.Model, error) {
	unpacked, err := gzip.NewReader(bytes.NewReader(voc2007))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(unpacked)
	if err != nil {
		return nil, err
	}
	return detector.Decode("the built-in model", data)
}
