package textfile

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var maybeThousands = regexp.MustCompile(`^-?[1-9],\d{3}$`)

// Number reads a finite number, written with a decimal point or a decimal comma.
// It refuses "1,234", where both readings are plausible sizes in pixels.
func Number(text string) (float64, error) {
	text = strings.TrimSpace(text)
	if strings.Contains(text, ",") && maybeThousands.MatchString(text) {
		return 0, fmt.Errorf("%q could be %s or %s; write one of those", text, strings.Replace(text, ",", ".", 1), strings.Replace(text, ",", "", 1))
	}
	v, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) || strings.ContainsAny(text, "xX_") {
		return 0, fmt.Errorf("%.40q is not a finite number", text)
	}
	return v, nil
}

// Name returns a name as it is compared: composed (NFC), trimmed, and with each run
// of white space as one space. Letter case is kept.
func Name(text string) string {
	return norm.NFC.String(strings.Join(strings.Fields(text), " "))
}

// Printable spells out the control characters in text, so that it stays on one
// line and cannot drive a terminal.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Count returns a number with a regular English noun: "1 box", "2 boxes".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s") || strings.HasSuffix(noun, "x") || strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
