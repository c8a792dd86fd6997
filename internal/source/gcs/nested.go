package gcs

import (
	"bytes"
	"slices"

	"github.com/valyala/fastjson"

	"inventory/internal/quote"
	"inventory/schema"
)

// Lists and records are written anew as JSON, with only the fields that the schema has.

var (
	ownerColumn, _      = schema.ObjectColumn("owner")
	encryptionColumn, _ = schema.ObjectColumn("customerEncryption")
	aclColumn, _        = schema.ObjectColumn("acl")
)

// keep returns JSON that was built in d.nested as a string. An empty list or record is absent.
func (d *decoder) keep(encoded []byte) string {
	if d.nested = encoded; len(encoded) <= len("[]") {
		return ""
	}
	return d.texts.Copy(encoded)
}

// appendPairs appends a map as a list of keys and values, sorted by key.
func (d *decoder) appendPairs(dst []byte, value *fastjson.Value) []byte {
	type pair struct {
		key   []byte
		value *fastjson.Value
	}
	members, err := value.Object()
	d.note(err)
	pairs := make([]pair, 0, 8)
	members.Visit(func(key []byte, value *fastjson.Value) { pairs = append(pairs, pair{key, value}) })
	slices.SortFunc(pairs, func(a, b pair) int { return bytes.Compare(a.key, b.key) })

	dst = append(dst, '[')
	for _, p := range pairs {
		dst = quote.AppendJSON(append(withComma(dst), `{"key":`...), string(p.key))
		if p.value.Type() != fastjson.TypeNull {
			dst = quote.AppendJSON(append(dst, `,"value":`...), string(d.bytes(p.value)))
		}
		dst = append(dst, '}')
	}
	return append(dst, ']')
}

func (d *decoder) appendValue(dst []byte, value *fastjson.Value, column *schema.Column) []byte {
	switch {
	case column.Type == schema.List:
		items, err := value.Array()
		d.note(err)
		dst = append(dst, '[')
		for _, item := range items {
			dst = d.appendRecord(withComma(dst), item, column.Fields)
		}
		return append(dst, ']')
	case column.Type == schema.Record:
		return d.appendRecord(dst, value, column.Fields)
	case column.Type == schema.Integer || value.Type() == fastjson.TypeNumber:
		return append(quote.AppendInt(append(dst, '"'), d.number(value).Value), '"')
	}
	return quote.AppendJSON(dst, string(d.bytes(value)))
}

func (d *decoder) appendRecord(dst []byte, value *fastjson.Value, fields []schema.Column) []byte {
	dst = append(dst, '{')
	for i := range fields {
		if member := value.Get(fields[i].Name); member != nil && member.Type() != fastjson.TypeNull {
			dst = d.appendValue(append(quote.AppendJSON(withComma(dst), fields[i].Name), ':'), member, &fields[i])
		}
	}
	return append(dst, '}')
}

// withComma appends the comma that goes before all but the first part of a list or record.
func withComma(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '[' || last == '{' {
		return dst
	}
	return append(dst, ',')
}
