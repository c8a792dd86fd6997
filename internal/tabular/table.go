package tabular

import (
	"bufio"
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"inventory/internal/quote"
)

const (
	// measuredRows are held back to find the columns' widths. A wider cell in a
	// later row widens its column from there on.
	measuredRows = 1000
	// maxPadding keeps one huge cell from padding every other row.
	maxPadding = 200
)

// sizeColumn matches the names of columns that hold a number of bytes: size,
// allocated or bytes, as the last word of a name or in a plain aggregate.
var sizeColumn = regexp.MustCompile(
	`^(?:(?i:(?:\w*_)?(?:size|allocated|bytes))|\w*[a-z](?:Size|Allocated|Bytes)|` +
		`(?i:"?(?:sum|min|max|avg|median)"?\((?:\w+\.)?"?(?:size|allocated|bytes)"?\)))$`)

// tableWriter aligns columns, in bounded memory.
type tableWriter struct {
	output  *bufio.Writer
	columns []Column
	show    []func(Value) string
	widths  []int
	// held is the header and the first rows, and nil once they are written.
	held [][]string
}

func newTableWriter(output *bufio.Writer, columns []Column, terminal bool) *tableWriter {
	w := &tableWriter{output: output, columns: columns, widths: make([]int, len(columns))}
	header := make([]string, len(columns))
	for i, column := range columns {
		header[i] = quote.Terminal(column.Name)
		w.show = append(w.show, presenter(column, terminal))
	}
	w.measure(header)
	w.held = [][]string{header}
	return w
}

func presenter(column Column, terminal bool) func(Value) string {
	switch {
	case terminal && column.Seconds:
		return func(v Value) string {
			start := time.Unix(0, 0)
			return strings.TrimSpace(humanize.RelTime(start, time.Unix(v.Int, 0), "", ""))
		}
	case terminal && column.Kind == Timestamp:
		return func(v Value) string { return time.UnixMicro(v.Int).UTC().Format("2006-01-02 15:04:05Z") }
	case terminal && column.Kind.isNumber() && sizeColumn.MatchString(column.Name):
		return func(v Value) string { return readableSize(exact(column.Kind, v)) }
	}
	return func(v Value) string { return quote.Terminal(exact(column.Kind, v)) }
}

// readableSize leaves alone what is no count of bytes, such as NaN.
func readableSize(number string) string {
	digits, negative := strings.CutPrefix(number, "-")
	size, err := strconv.ParseFloat(digits, 64)
	switch {
	case err != nil || !(size < 1<<64):
		return number
	case negative:
		return "-" + humanize.IBytes(uint64(size))
	}
	return humanize.IBytes(uint64(size))
}

func (w *tableWriter) write(row []Value) error {
	cells := make([]string, len(row))
	for i, value := range row {
		if cells[i] = "NULL"; !value.Null {
			cells[i] = w.show[i](value)
		}
	}
	w.measure(cells)
	if w.held == nil {
		return w.writeLine(cells)
	}
	for i := range cells {
		cells[i] = strings.Clone(cells[i]) // the row is only lent
	}
	if w.held = append(w.held, cells); len(w.held) <= measuredRows {
		return nil
	}
	return w.close()
}

func (w *tableWriter) measure(cells []string) {
	for i, cell := range cells {
		if len(cell) > w.widths[i] {
			w.widths[i] = max(w.widths[i], min(runewidth.StringWidth(cell), maxPadding))
		}
	}
}

var spaces = bytes.Repeat([]byte{' '}, maxPadding)

func (w *tableWriter) writeLine(cells []string) error {
	line := w.output.AvailableBuffer()
	for i, cell := range cells {
		if i > 0 {
			line = append(line, "  "...)
		}
		padding := func() []byte { return spaces[:max(w.widths[i]-runewidth.StringWidth(cell), 0)] }
		switch {
		case w.columns[i].Kind.isNumber():
			line = append(append(line, padding()...), cell...)
		case i < len(cells)-1:
			line = append(append(line, cell...), padding()...)
		default:
			line = append(line, cell...)
		}
	}
	_, err := w.output.Write(append(line, '\n'))
	return err
}

func (w *tableWriter) close() error {
	held := w.held
	w.held = nil
	for _, cells := range held {
		if err := w.writeLine(cells); err != nil {
			return err
		}
	}
	return nil
}
