package textfile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Separators are the characters that spreadsheets put between cells. The comma comes
// last, because it also occurs in the numbers of tables that use the others.
const Separators = "\t;|,"

// Rows calls row with the line and the trimmed cells of each row of a table that is
// not blank. The slice is reused. Text is from [Read] or [Decode].
func Rows(file string, text []byte, separator rune, row func(line int, cells []string) error) error {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.ReuseRecord = separator, -1, true, true
	r.TrimLeadingSpace = separator != '\t'
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return &Error{file, 0, fmt.Errorf("broken table: %w", err)}
		}
		line, _ := r.FieldPos(0)
		for i, cell := range cells {
			// With lazy quotes, a cell whose quote is never closed swallows the rows below it.
			if strings.Contains(strings.TrimSpace(cell), "\n") && strings.Count(cell, string(separator)) > 1 && strings.HasSuffix(cell, "\n") {
				return &Error{file, line, errors.New("a quotation mark is never closed")}
			}
			cells[i] = strings.TrimSpace(cell)
		}
		if slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
			if err := row(line, cells); err != nil {
				return err
			}
		}
	}
}

// Cell returns text that a spreadsheet shows as text, even if it looks like a formula.
func Cell(text string) string {
	if trimmed := strings.TrimLeft(text, " "); trimmed != "" && strings.IndexByte("=+-@\t\r\n", trimmed[0]) >= 0 {
		return "'" + text
	}
	return text
}
