package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/internal/textfile"
)

// plainly rewords the error of a flag that takes a number or a truth value.
func plainly(err error) error {
	number, ok := errors.AsType[*strconv.NumError](err)
	switch {
	case !ok:
		return err
	case number.Func == "ParseBool":
		return errors.New("give true or false")
	case errors.Is(err, strconv.ErrRange):
		return errors.New("the number is too large")
	case number.Func == "ParseFloat":
		return errors.New("give a number")
	}
	return errors.New("give a whole number, 0 or more")
}

// oneOf is a flag that takes one of a few words.
type oneOf struct {
	value string
	words []string
}

// newOneOf returns a flag whose default is the first word.
func newOneOf(words ...string) oneOf {
	return oneOf{value: words[0], words: words}
}

func (o *oneOf) String() string { return o.value }
func (o *oneOf) Type() string   { return strings.Join(o.words, "|") }

func (o *oneOf) Set(text string) error {
	if text = strings.ToLower(text); !slices.Contains(o.words, text) {
		return fmt.Errorf("use one of %s", strings.Join(o.words, ", "))
	}
	o.value = text
	return nil
}

// byteSize is a flag such as 512M or 4G, in powers of 1,024.
type byteSize int64

var sizePattern = regexp.MustCompile(`^([\d.,]+) *(?:([KMGT])I?)?B?$`)

func (s *byteSize) Type() string { return "SIZE" }

func (s *byteSize) String() string {
	for power := 4; power > 0; power-- {
		if unit := byteSize(1) << (10 * power); *s >= unit && *s%unit == 0 {
			return fmt.Sprintf("%d%c", *s/unit, " KMGT"[power])
		}
	}
	return strconv.FormatInt(int64(*s), 10)
}

func (s *byteSize) Set(text string) error {
	errSize := errors.New("give a size with its unit, such as 512M or 4G")
	parts := sizePattern.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(text)))
	if parts == nil {
		return errSize
	}
	n, err := textfile.Number(parts[1])
	if err != nil {
		return err
	}
	if n *= float64(int64(1) << (10 * strings.Index(" KMGT", parts[2]))); n < 1<<20 || n > 1<<60 {
		return errSize
	}
	*s = byteSize(n)
	return nil
}

// partCount is a flag that holds [train.Options.Parts].
type partCount int

func (p *partCount) Type() string { return "N|auto" }

func (p *partCount) String() string {
	if *p == 0 {
		return "auto"
	}
	return strconv.Itoa(max(int(*p), 0))
}

func (p *partCount) Set(text string) error {
	n, err := strconv.Atoi(text)
	switch {
	case strings.EqualFold(text, "auto"):
		*p = 0
	case err != nil || n < 0 || n > 16:
		return errors.New("give a number from 0 to 16, or auto")
	default:
		*p = partCount(cmp.Or(n, train.NoParts))
	}
	return nil
}

// probability is a flag from 0 to 1 that knows whether it was given.
type probability struct {
	value float64
	given bool
}

func (p *probability) Type() string { return "P" }

func (p *probability) String() string {
	if !p.given {
		return ""
	}
	return strconv.FormatFloat(p.value, 'g', -1, 64)
}

func (p *probability) Set(text string) error {
	v, err := textfile.Number(text)
	if err != nil || v < 0 || v > 1 {
		return errors.New("give a number from 0 to 1")
	}
	*p = probability{value: v, given: true}
	return nil
}
