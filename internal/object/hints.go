package object

// SampleSize is about the most names that Hints carry.
const SampleSize = 20_000

// Hints is what is known of a scope before it is listed. Hints may change how
// fast a listing is, never what it finds.
type Hints struct {
	// Objects is how many there are thought to be; zero if that is not known.
	Objects int64
	// Sample is sorted names that each stand for as many objects. Only buckets have one.
	Sample []string
}
