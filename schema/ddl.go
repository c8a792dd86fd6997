package schema

import (
	"fmt"
	"strings"
)

// Create returns the statements that make an empty warehouse. columnType gives
// the engine's spelling of everything that follows a column's name.
func Create(columnType func(Column) string) []string {
	var statements []string
	for _, table := range append([]Table{ObjectMetadata}, Bookkeeping...) {
		definitions := make([]string, len(table.Columns))
		for i, c := range table.Columns {
			definitions[i] = c.Name + " " + columnType(c)
		}
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s (%s)", table.Name, strings.Join(definitions, ", ")))
	}

	selected := make([]string, len(Objects.Columns))
	for i, c := range Objects.Columns {
		selected[i] = c.Name
		if c.Origin == Derived {
			selected[i] = c.Expression + " AS " + c.Name
		}
	}
	return append(statements,
		fmt.Sprintf("CREATE VIEW %s AS SELECT %s FROM %s WHERE timeDeleted IS NULL",
			Objects.Name, strings.Join(selected, ", "), ObjectMetadata.Name),
		fmt.Sprintf("INSERT INTO inventory_format VALUES (%d)", Version),
	)
}
