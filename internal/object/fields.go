package object

import (
	"slices"

	"inventory/schema"
)

// Field reads one column from records. Text is set for text, and for lists and
// records as JSON; Number for all others; a timestamp is in microseconds, and an unsigned value keeps
// its bits. Both report false where the record has no value.
type Field struct {
	schema.Column
	Text   func(*Record) (string, bool)
	Number func(*Record) (int64, bool)
	// Required is set if every record has a value.
	Required bool
	// Repetitive is set if neighbouring records tend to share their value.
	Repetitive bool
}

// Detail says how much a listing learns about each object.
type Detail int

// The details.
const (
	Full Detail = iota
	NamesOnly
)

// PlaceFields are the columns that follow from the scope and the name.
var PlaceFields = []Field{
	requiredText("url", func(r *Record) (string, bool) { return r.Scope.URL(r.Name), true }),
	repetitive(requiredText("scheme", func(r *Record) (string, bool) { return r.Scope.Scheme, true })),
	repetitive(requiredText("bucket", func(r *Record) (string, bool) { return r.Scope.Bucket, true })),
}

// NamePartFields are the parts of the name that a warehouse stores for speed.
var NamePartFields = []Field{
	repetitive(requiredText("dir", func(r *Record) (string, bool) { return DirOf(r.Name), true })),
	repetitive(requiredText("ext", func(r *Record) (string, bool) { return ExtOf(r.Name), true })),
}

var (
	nameField    = requiredText("name", func(r *Record) (string, bool) { return r.Name, true })
	typeField    = repetitive(requiredText("type", func(r *Record) (string, bool) { return r.Type.String(), true }))
	sizeField    = number("size", func(r *Record) (int64, bool) { return r.Size, r.Known&KnownSize != 0 })
	updatedField = number("updated", func(r *Record) (int64, bool) { return r.Updated.Micros() })
	createdField = number("timeCreated", func(r *Record) (int64, bool) { return r.Created.Micros() })
)

// HasField reports whether one of the fields is that column.
func HasField(fields []Field, name string) bool {
	return slices.ContainsFunc(fields, func(f Field) bool { return f.Name == name })
}

// FileFields returns the columns that a listing of files fills.
func FileFields(detail Detail) []Field {
	fields := []Field{
		nameField, typeField,
		number("inode", func(r *Record) (int64, bool) { return int64(r.Inode), r.Known&KnownInode != 0 }),
	}
	if detail == NamesOnly {
		return fields
	}
	return append(fields,
		sizeField,
		number("allocated", func(r *Record) (int64, bool) { return r.Allocated, r.Known&KnownAllocated != 0 }),
		repetitive(number("device", func(r *Record) (int64, bool) { return int64(r.Device), r.Known&KnownDevice != 0 })),
		repetitive(number("links", func(r *Record) (int64, bool) { return int64(r.Links), r.Known&KnownLinks != 0 })),
		repetitive(number("mode", func(r *Record) (int64, bool) { return int64(r.Mode), r.Known&KnownMode != 0 })),
		repetitive(number("uid", func(r *Record) (int64, bool) { return int64(r.UID), r.Known&KnownUID != 0 })),
		repetitive(number("gid", func(r *Record) (int64, bool) { return int64(r.GID), r.Known&KnownGID != 0 })),
		repetitive(text("userName", func(r *Record) (string, bool) { return r.UserName, r.UserName != "" })),
		repetitive(text("groupName", func(r *Record) (string, bool) { return r.GroupName, r.GroupName != "" })),
		text("linkTarget", func(r *Record) (string, bool) { return r.LinkTarget, r.LinkTarget != "" }),
		updatedField, createdField,
		number("timeAccessed", func(r *Record) (int64, bool) { return r.Accessed.Micros() }),
		number("timeChanged", func(r *Record) (int64, bool) { return r.Changed.Micros() }),
		number("updatedNs", func(r *Record) (int64, bool) {
			nanos, fits := r.Updated.Nanos()
			return nanos, fits && r.Cloud == nil
		}),
		number("changedNs", func(r *Record) (int64, bool) { return r.Changed.Nanos() }),
	)
}

func column(name string) schema.Column {
	c, ok := schema.ObjectColumn(name)
	if !ok {
		panic("the schema has no column " + name)
	}
	return c
}

func text(name string, read func(*Record) (string, bool)) Field {
	return Field{Column: column(name), Text: read}
}

func requiredText(name string, read func(*Record) (string, bool)) Field {
	field := text(name, read)
	field.Required = true
	return field
}

func number(name string, read func(*Record) (int64, bool)) Field {
	return Field{Column: column(name), Number: read}
}

func repetitive(field Field) Field {
	field.Repetitive = true
	return field
}
