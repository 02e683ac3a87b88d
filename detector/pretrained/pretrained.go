// Package pretrained holds two detectors that hdet trained. These commands made them:
//
//	hdet train --dataset voc2007 --memory 8G --compact --out run
//	gzip -9 -n < run/model.hdet > voc2007.hdet.gz
//
//	hdet train --dataset cocotail --features dinov2 --out run
//	go run ./detector/pretrained/slim run/model.hdet everyday.hdet.gz
package pretrained

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"io"

	"github.com/hierdet/hdet/detector"
)

var (
	//go:embed voc2007.hdet.gz
	voc2007 []byte
	//go:embed everyday.hdet.gz
	everyday []byte
)

// VOC2007 unpacks a model on HOG of the 20 classes of PASCAL VOC2007, trained on that set's
// trainval split. It is compact, so classes cannot be added to it. Each call unpacks it anew.
func VOC2007() (*detector.Model, error) { return unpack("the built-in model", voc2007) }

// Everyday unpacks a model of COCO's 80 classes, to which classes can be added. It is on the
// network "dinov2", whose weights must be on this machine; see [detector.Model.Features].
// Each call unpacks it anew.
func Everyday() (*detector.Model, error) { return unpack("the everyday model", everyday) }

func unpack(name string, packed []byte) (*detector.Model, error) {
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(unpacked)
	if err != nil {
		return nil, err
	}
	return detector.Decode(name, data)
}
