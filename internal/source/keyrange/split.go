package keyrange

import (
	"inventory/internal/object"
)

// Part is a range of keys with the number of objects expected in it.
type Part struct {
	object.Range
	Objects int64
}

// Split cuts bounds into count parts of about equal size, which leave nothing out.
// It gives fewer if the sample has too few names, and always one.
func Split(bounds object.Range, hints object.Hints, count int) []Part {
	parts := []Part{{Range: bounds, Objects: hints.Objects}}
	for i := 1; i < count && len(hints.Sample) > 0; i++ {
		at, last := i*len(hints.Sample)/count, &parts[len(parts)-1]
		if cut := hints.Sample[at]; at > 0 && last.Low < cut && cut < last.High {
			rest := hints.Objects * int64(len(hints.Sample)-at) / int64(len(hints.Sample))
			last.High, last.Objects = cut, last.Objects-rest
			parts = append(parts, Part{object.Range{Low: cut, High: bounds.High}, rest})
		}
	}
	return parts
}
