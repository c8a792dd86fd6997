package console

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
)

const (
	redrawInterval = 200 * time.Millisecond
	logInterval    = 30 * time.Second
)

// Progress is how far some work has come.
type Progress struct {
	Activity       string
	Objects, Bytes int64
	// Expected is the likely total of objects, or zero.
	Expected int64
	// Counting is unset in a phase in which the numbers stand still.
	Counting bool
}

func (p Progress) describe(elapsed time.Duration) string {
	text := fmt.Sprintf("%s: %s objects", p.Activity, humanize.Comma(p.Objects))
	if p.Bytes > 0 {
		text += ", " + humanize.IBytes(uint64(p.Bytes))
	}
	if !p.Counting || p.Objects == 0 {
		return text
	}
	rate := float64(p.Objects) / elapsed.Seconds()
	text += fmt.Sprintf(", %s/s", humanize.Comma(int64(rate)))
	if p.Expected > p.Objects {
		left := time.Duration(float64(p.Expected-p.Objects)/rate+1) * time.Second
		text += fmt.Sprintf(", about %s left", left)
	}
	return text
}

// Follow shows progress until stop is called: on a line that is redrawn if
// redraw is set and a person is watching, and otherwise by a message now and then.
func (c *Console) Follow(progress func() Progress, redraw bool) (stop func()) {
	if !c.Enabled(context.Background(), slog.LevelInfo) {
		return func() {}
	}
	interval, show := logInterval, c.Print
	if redraw && c.terminal {
		interval, show = redrawInterval, c.draw
	}
	started, done := time.Now(), make(chan struct{})
	var following sync.WaitGroup
	following.Go(func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-ticks:
				show(progress().describe(time.Since(started)))
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		following.Wait()
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.bar != nil {
			_ = c.bar.Clear()
			c.bar = nil
		}
	}
}

func (c *Console) draw(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bar == nil {
		c.bar = progressbar.NewOptions(-1,
			progressbar.OptionSetWriter(c.output), progressbar.OptionSpinnerType(9),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionSetElapsedTime(false))
	}
	c.bar.Describe(text)
}
