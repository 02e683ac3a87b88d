package atomicfile

import (
	"errors"

	"golang.org/x/sys/windows"
)

// isPassing reports whether a rename may have failed only because another program had a file open.
func isPassing(err error) bool {
	return errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_FILE_NOT_FOUND)
}
