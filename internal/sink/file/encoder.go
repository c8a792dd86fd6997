package file

import (
	"strconv"

	"inventory/internal/object"
	"inventory/internal/quote"
	"inventory/schema"
)

// encoder turns records into lines of JSON.
type encoder struct {
	members []member
	lines   []byte
}

// member encodes one field, and remembers its last value: neighbours share most of theirs.
type member struct {
	object.Field
	// encoded is the comma, the key and the last value.
	encoded   []byte
	keyLength int
	text      string
	number    int64
}

// newEncoder needs a first field that every record has.
func newEncoder(fields []object.Field) *encoder {
	e := &encoder{members: make([]member, len(fields))}
	for i, field := range fields {
		key := `,"` + field.Name + `":`
		if i == 0 {
			key = "{" + key[1:]
		}
		m := &e.members[i]
		*m = member{Field: field, encoded: []byte(key), keyLength: len(key)}
		if field.Text != nil {
			m.setText("")
		} else {
			m.setNumber(0)
		}
	}
	return e
}

// encode returns lines that are valid until the next call.
func (e *encoder) encode(records []object.Record) []byte {
	lines := e.lines[:0]
	for i := range records {
		record := &records[i]
		for j := range e.members {
			m := &e.members[j]
			if m.Text != nil {
				text, present := m.Text(record)
				if !present {
					continue
				}
				if text != m.text {
					m.setText(text)
				}
			} else {
				number, present := m.Number(record)
				if !present {
					continue
				}
				if number != m.number {
					m.setNumber(number)
				}
			}
			lines = append(lines, m.encoded...)
		}
		lines = append(lines, '}', '\n')
	}
	e.lines = lines
	return lines
}

func (m *member) setText(text string) {
	m.text, m.encoded = text, quote.AppendJSON(m.encoded[:m.keyLength], text)
}

func (m *member) setNumber(number int64) {
	encoded := m.encoded[:m.keyLength]
	switch {
	case m.Type == schema.Timestamp:
		encoded = append(object.AppendMicros(append(encoded, '"'), number), '"')
	case m.Type == schema.Unsigned:
		encoded = append(strconv.AppendUint(append(encoded, '"'), uint64(number), 10), '"')
	case m.Quoted:
		encoded = append(strconv.AppendInt(append(encoded, '"'), number, 10), '"')
	default:
		encoded = strconv.AppendInt(encoded, number, 10)
	}
	m.number, m.encoded = number, encoded
}
