package schema

import (
	"database/sql/driver"
	"embed"
	"strings"
	"sync"
	"text/template"
)

//go:embed sql/*.sql
var sqlFiles embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(sqlFiles, "sql/*.sql"))
})

// Params holds the value of each @name: a string, int64, bool or time.Time.
// Names and metadata reach SQL only this way.
type Params map[string]driver.Value

// Statement is SQL with @name parameters. Params may hold more than it uses.
type Statement struct {
	SQL    string
	Params Params
}

// Shape holds the facts that change the text of a statement, mostly so that it
// can leave out work that has nothing to do.
type Shape struct {
	// Ranges is the number of @lowN and @highN pairs that make up the scope.
	Ranges int
	// Columns are the staged columns that object_metadata has too.
	Columns []string
	// Attributes is set if the staged rows have more than names, types and inodes.
	Attributes bool
	// Bucket is set if the rows are generations in a bucket. Versions is set if
	// noncurrent ones are among them, and ACLs if they have those.
	Bucket, Versions, ACLs bool
	// Repeats is set if some object was staged more than once.
	Repeats bool
	// Gaps is set if the scan has any.
	Gaps bool
	// Overtaken is set if a scan that started later has been published.
	Overtaken bool
	// Virgin is set if nothing at all is known of the scope.
	Virgin bool
}

// Render returns the statement of that name in sql/.
func Render(name string, shape Shape, params Params) (Statement, error) {
	var sql strings.Builder
	err := templates().ExecuteTemplate(&sql, name, shape)
	return Statement{SQL: sql.String(), Params: params}, err
}
