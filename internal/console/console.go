// Package console writes all that is not data: messages and progress.
package console

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"inventory/internal/quote"
)

// Console is a slog.Handler that prints plain sentences, and keeps them clear of a progress line.
type Console struct {
	Level slog.LevelVar

	output   io.Writer
	terminal bool

	mu  sync.Mutex
	bar *progressbar.ProgressBar
}

// New returns a console that writes to output.
func New(output io.Writer) *Console { return &Console{output: output, terminal: IsTerminal(output)} }

// IsTerminal reports whether a person is reading what is written to w.
func IsTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// Print writes a message whatever the level. Line ends are kept, and all other control characters made inert.
func (c *Console) Print(message string) {
	lines := strings.Split(strings.TrimRight(message, "\n"), "\n")
	for i, line := range lines {
		lines[i] = quote.Terminal(strings.ReplaceAll(line, "\t", "  "))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bar != nil {
		_ = c.bar.Clear()
	}
	_, _ = fmt.Fprintln(c.output, strings.Join(lines, "\n")) // there is nowhere else to report to
}

// Enabled implements slog.Handler.
func (c *Console) Enabled(_ context.Context, level slog.Level) bool { return level >= c.Level.Level() }

// Handle implements slog.Handler. Messages carry their own details, so attributes are not shown.
func (c *Console) Handle(_ context.Context, record slog.Record) error {
	prefix := map[slog.Level]string{slog.LevelDebug: "debug: ", slog.LevelWarn: "warning: ", slog.LevelError: "error: "}
	c.Print(prefix[record.Level] + record.Message)
	return nil
}

// WithAttrs implements slog.Handler.
func (c *Console) WithAttrs([]slog.Attr) slog.Handler { return c }

// WithGroup implements slog.Handler.
func (c *Console) WithGroup(string) slog.Handler { return c }
