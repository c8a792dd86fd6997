package keyrange

import (
	"math"
	"strings"

	"inventory/internal/object"
)

// pageKeys is the size of a full page in the stores that this is tuned for.
const pageKeys = 1000

const (
	// minPiece is the least that is worth a range of its own: each wastes half a page at its end.
	minPiece = 4 * pageKeys
	// maxCuts bounds what one wrong guess can waste.
	maxCuts = 5
	// firstHorizon is how far a density is trusted at the start. Later it is a multiple of all keys seen.
	firstHorizon  = 256 * pageKeys
	horizonGrowth = 8
	// Beyond the horizon there are this many cuts, each leapFactor times as far as the one before.
	leaps      = 4
	leapFactor = 4
)

// span is a range of keys that one chain of requests lists.
type span struct {
	// Low moves up as keys are listed, and High down as the span is cut.
	object.Range
	// begun is set once Low is a key that has been listed.
	begun bool
	token string
	// request holds the bounds that the token belongs to.
	request object.Range
	// left estimates the keys still to come. It goes below zero if the estimate was too low.
	left float64
	// trusted is set while left comes from an earlier inventory.
	trusted bool
	// sinceCut counts the keys listed since the span was made or cut.
	sinceCut float64
	// promised is the estimate that it had then.
	promised float64
}

// planner decides where to cut. It does no I/O and takes no locks.
type planner struct {
	model     model
	canCutAt  func(string) bool
	spans     int
	listed    float64
	totalLeft float64
}

func (p *planner) newSpan(bounds object.Range, expected float64) *span {
	s := &span{Range: bounds, request: bounds, promised: expected}
	p.spans++
	p.estimate(s, expected)
	return s
}

func (p *planner) estimate(s *span, left float64) {
	p.totalLeft += max(left, 0) - max(s.left, 0)
	s.left = left
}

// step takes in the next records of a span, and returns the spans that it cuts off.
func (p *planner) step(s *span, records []object.Record, last bool, workers int) []*span {
	if len(records) > 0 {
		p.advance(s, records)
	}
	if last {
		p.model.learnHole(s.Low, s.High)
		p.abandon(s)
	}
	if last || len(records) == 0 {
		return nil
	}
	return p.cut(s, records, workers)
}

func (p *planner) abandon(s *span) {
	p.estimate(s, 0)
	p.spans--
}

// advance learns from the next records of a span.
func (p *planner) advance(s *span, records []object.Record) {
	p.model.learnPage(len(records), func(i int) string { return records[i].Name })
	p.model.learnHole(s.Low, records[0].Name)
	count := float64(len(records))
	s.begun = true
	s.Low, s.sinceCut, p.listed = strings.Clone(records[len(records)-1].Name), s.sinceCut+count, p.listed+count
	p.estimate(s, s.left-count)
}

// cut gives away the far parts of a span whose last page was records, so that
// about `workers` spans of similar size are left.
func (p *planner) cut(s *span, records []object.Record, workers int) []*span {
	first := records[0].Name
	if first == s.Low || s.trusted && s.left > -minPiece/2 && s.left < 3*p.piece(workers) {
		return nil
	}
	s.trusted = false
	ruler := newRuler(&p.model, first, s.Low, len(records), false)
	ahead := ruler.keysUpTo(s.High)
	if ahead < 2*minPiece && s.sinceCut > min(1.5*s.promised+pageKeys, 2*minPiece) { // it has outlived the model's idea of it
		ruler = newRuler(&p.model, first, s.Low, len(records), true)
		ahead = ruler.keysUpTo(s.High)
	}
	horizon := max(firstHorizon, horizonGrowth*p.listed)
	if ahead <= horizon {
		p.estimate(s, ahead)
	} else {
		p.estimate(s, minPiece+s.sinceCut)
	}

	spare := workers - p.spans
	var distances []float64
	switch piece := p.piece(workers); {
	case spare <= 0:
	case ahead <= horizon:
		cuts := min(int(math.Round(ahead/piece))-1, maxCuts, spare)
		for i := 1; i <= cuts; i++ {
			distances = append(distances, ahead*float64(i)/float64(cuts+1))
		}
	default:
		for distance := piece; distance < ahead && len(distances) < min(leaps, spare); distance *= leapFactor {
			distances = append(distances, distance)
		}
	}
	return p.cutAt(s, ruler, distances, min(ahead, horizon))
}

// piece is the size that spans should have now.
func (p *planner) piece(workers int) float64 {
	return max(minPiece, p.totalLeft/float64(max(workers, 1)))
}

func (p *planner) cutAt(s *span, ruler ruler, distances []float64, ahead float64) (parts []*span) {
	// Keys that start with a character the model has not met would otherwise wait for all before them.
	if end := ruler.end(); len(distances) > 0 && end < s.High && p.canCutAt(end) && s.Low < end {
		parts, s.High = append(parts, p.newSpan(object.Range{Low: end, High: s.High}, 0)), end
	}
	for i := len(distances) - 1; i >= 0; i-- {
		if key := ruler.keyAfter(distances[i]); s.Low < key && key < s.High && p.canCutAt(key) {
			parts = append(parts, p.newSpan(object.Range{Low: key, High: s.High}, max(ahead-distances[i], 0)))
			s.High, s.sinceCut, s.promised, ahead = key, 0, distances[i], distances[i]
			p.estimate(s, ahead)
		}
	}
	return parts
}
