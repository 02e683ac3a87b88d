//go:build opencv

package video

import (
	"errors"
	"strings"

	"gocv.io/x/gocv"
)

type capture struct {
	from          *gocv.VideoCapture
	frame, turned gocv.Mat
	// clockwise is the turn, in degrees, that makes a stored frame upright.
	clockwise int
}

// OpenCV's CAP_PROP_ORIENTATION_META and CAP_PROP_ORIENTATION_AUTO, which gocv does not name.
const orientationMeta, orientationAuto gocv.VideoCaptureProperties = 48, 49

var turns = map[int]gocv.RotateFlag{90: gocv.Rotate90Clockwise, 180: gocv.Rotate180Clockwise, 270: gocv.Rotate90CounterClockwise}

func openCamera(number int) (*capture, error) {
	from, err := gocv.VideoCaptureDevice(number)
	return newCapture(from, err, "there is no such camera, or it is in use or not allowed")
}

// openAddress asks for FFmpeg, since other backends read a name as a pipeline or a pattern.
func openAddress(address, failure string) (*capture, error) {
	from, err := gocv.VideoCaptureFileWithAPI(address, gocv.VideoCaptureFFmpeg)
	c, err := newCapture(from, err, failure)
	if err != nil {
		return nil, err
	}
	// Left to itself, 4.11 turns no frame, and 4.6.0 turns them the wrong way: it reports the
	// angle anticlockwise (opencv/opencv issues 26795 and 22088).
	from.Set(orientationAuto, 0)
	angle := int(from.Get(orientationMeta))
	if strings.HasPrefix(gocv.OpenCVVersion(), "4.6.0") {
		angle = -angle
	}
	c.clockwise = (angle%360 + 360) % 360
	return c, nil
}

// newCapture drops gocv's error, which gives no cause and may show a password.
func newCapture(from *gocv.VideoCapture, err error, failure string) (*capture, error) {
	if err != nil {
		return nil, errors.Join(errors.New(failure), from.Close())
	}
	return &capture{from: from, frame: gocv.NewMat(), turned: gocv.NewMat()}, nil
}

func (c *capture) declared() (fps, frames float64) {
	return c.from.Get(gocv.VideoCaptureFPS), c.from.Get(gocv.VideoCaptureFrameCount)
}

// read returns the next frame in OpenCV's own memory, or none.
func (c *capture) read() (width, height int, bgr []uint8) {
	if !c.from.Read(&c.frame) || c.frame.Empty() || c.frame.Type() != gocv.MatTypeCV8UC3 {
		return 0, 0, nil
	}
	upright := &c.frame
	if turn, needed := turns[c.clockwise]; needed {
		upright = &c.turned
		gocv.Rotate(c.frame, upright, turn)
	}
	bgr, _ = upright.DataPtrUint8() // a frame that was copied out has no gaps
	return upright.Cols(), upright.Rows(), bgr
}

func (c *capture) close() error {
	return errors.Join(c.frame.Close(), c.turned.Close(), c.from.Close())
}

type encoder struct{ to *gocv.VideoWriter }

// openEncoder uses the codec that every build of FFmpeg has.
func openEncoder(path string, width, height int, fps float64) (*encoder, error) {
	to, err := gocv.VideoWriterFile(path, "mp4v", fps, width, height, true)
	if err != nil {
		return nil, err
	}
	if !to.IsOpened() {
		return nil, errors.Join(errors.New("OpenCV cannot encode MPEG-4 of this size and rate"), to.Close())
	}
	return &encoder{to}, nil
}

func (e *encoder) write(width, height int, bgr []uint8) error {
	frame, err := gocv.NewMatFromBytes(height, width, gocv.MatTypeCV8UC3, bgr)
	if err != nil {
		return err
	}
	return errors.Join(e.to.Write(frame), frame.Close())
}

func (e *encoder) close() error { return e.to.Close() }
