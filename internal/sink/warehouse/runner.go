package warehouse

import (
	"context"
	"maps"
	"strconv"
	"time"

	"inventory/internal/object"
	"inventory/internal/tabular"
	"inventory/schema"
)

// runner runs named statements until one fails. From then on it does nothing
// and returns empty results, so a caller checks err once, before acting on them.
type runner struct {
	ctx     context.Context
	session Session
	shape   schema.Shape
	params  schema.Params
	*outcome
}

// outcome is shared by a runner and those derived from it.
type outcome struct{ err error }

func newRunner(ctx context.Context, session Session) runner {
	return runner{ctx: ctx, session: session, params: schema.Params{}, outcome: &outcome{}}
}

// with returns a runner that has these parameters too.
func (r runner) with(params schema.Params) runner {
	r.params = maps.Clone(r.params)
	maps.Copy(r.params, params)
	return r
}

// in returns a runner whose "in scope" means the given ranges of the scope's store.
func (r runner) in(scope *object.Scope, ranges ...object.Range) runner {
	params := schema.Params{"scheme": scope.Scheme, "bucket": scope.Bucket}
	for i, names := range ranges {
		params["low"+strconv.Itoa(i)], params["high"+strconv.Itoa(i)] = names.Low, names.High
	}
	r.shape.Ranges = len(ranges)
	return r.with(params)
}

func (r runner) inScope(scope *object.Scope) runner { return r.in(scope, scope.Ranges()...) }

func (r runner) render(name string) (statement schema.Statement, ok bool) {
	if r.err == nil {
		statement, r.err = schema.Render(name, r.shape, r.params)
	}
	return statement, r.err == nil
}

// exec runs statements in order, and returns the rows that the last one changed.
func (r runner) exec(names ...string) (changed int64) {
	for _, name := range names {
		if statement, ok := r.render(name); ok {
			changed, r.err = r.session.Exec(r.ctx, statement)
		}
	}
	return changed
}

func (r runner) rows(name string) (rows [][]tabular.Value) {
	if statement, ok := r.render(name); ok {
		rows, r.err = r.session.Select(r.ctx, statement)
	}
	return rows
}

// row returns the first row of a result.
func (r runner) row(name string) cells {
	if rows := r.rows(name); len(rows) > 0 {
		return rows[0]
	}
	return nil
}

// cells is a row in which a missing cell is NULL.
type cells []tabular.Value

func (c cells) at(i int) tabular.Value {
	if i < len(c) {
		return c[i]
	}
	return tabular.Value{Null: true}
}

func (c cells) isTrue(i int) bool    { return c.at(i).Int != 0 }
func (c cells) time(i int) time.Time { return time.UnixMicro(c.at(i).Int).UTC() }
