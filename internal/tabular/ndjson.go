package tabular

import (
	"bufio"
	"encoding/json"
	"math"

	"inventory/internal/quote"
	"inventory/schema"
)

type ndjsonWriter struct {
	output  *bufio.Writer
	columns []Column
	keys    [][]byte
	// quoted marks the columns that JSON carries as strings.
	quoted []bool
}

func newNDJSONWriter(output *bufio.Writer, columns []Column) *ndjsonWriter {
	w := &ndjsonWriter{output: output, columns: columns}
	for i, name := range uniqueNames(columns) {
		stored, _ := schema.ObjectColumn(columns[i].Name)
		kind := columns[i].Kind
		w.keys = append(w.keys, append(quote.AppendJSON(nil, name), ':'))
		w.quoted = append(w.quoted, stored.Quoted || kind == Unsigned || kind == Timestamp || kind == Date)
	}
	return w
}

func (w *ndjsonWriter) write(row []Value) error {
	line := append(w.output.AvailableBuffer(), '{')
	for i, value := range row {
		if value.Null {
			continue
		}
		if len(line) > 1 {
			line = append(line, ',')
		}
		line = append(line, w.keys[i]...)
		switch kind := w.columns[i].Kind; {
		case kind == Text, kind == JSON && !json.Valid([]byte(value.Text)): // a list may hold NaN
			line = quote.AppendJSON(line, value.Text)
		case kind == JSON:
			line = quote.AppendJSONDocument(line, value.Text)
		case w.quoted[i] || kind == Float && (math.IsNaN(value.Float) || math.IsInf(value.Float, 0)):
			line = append(appendExact(append(line, '"'), kind, value), '"')
		default:
			line = appendExact(line, kind, value)
		}
	}
	_, err := w.output.Write(append(line, '}', '\n'))
	return err
}

func (w *ndjsonWriter) close() error { return nil }
