package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// contender is a command to time. Its output goes to /dev/null.
type contender struct {
	command []string
	// prepare runs before each run, untimed, and returns what to do after it, if anything.
	prepare func() (after func())
	// slow contenders run once: they take long, and vary little.
	slow bool
}

func command(words ...string) contender { return contender{command: words} }

// pipeline is a shell script, with arguments from $1 on.
func pipeline(script string, args ...string) contender {
	return command(append([]string{"bash", "-o", "pipefail", "-c", script, "bash"}, args...)...)
}

type measurement struct {
	time time.Duration
	// memory is the peak resident size in bytes.
	memory int64
}

// race runs the contenders in turns, after a turn that warms the caches.
func (b *bench) race(contenders ...contender) []measurement {
	times, results := make([][]time.Duration, len(contenders)), make([]measurement, len(contenders))
	for turn := 0; turn <= b.runs; turn++ {
		for i, c := range contenders {
			if c.slow && turn != 1 {
				continue
			}
			if m := c.run(); turn > 0 {
				times[i], results[i].memory = append(times[i], m.time), max(results[i].memory, m.memory)
			}
		}
	}
	for i := range results {
		slices.Sort(times[i])
		results[i].time = times[i][len(times[i])/2]
	}
	return results
}

func (c contender) run() measurement {
	var after func()
	if c.prepare != nil {
		after = c.prepare()
	}
	var stderr bytes.Buffer
	// A child's peak memory starts at its parent's, and this process may be large: time(1) is small.
	process := exec.Command("time", append([]string{"--format", "\n%M"}, c.command...)...)
	process.Stderr, process.Env = &stderr, append(os.Environ(), "LC_ALL=C")
	started := time.Now()
	err := process.Run()
	took := time.Since(started)
	if after != nil {
		after()
	}
	if err != nil {
		log.Fatalf("%s: %v\n%s", strings.Join(c.command, " "), err, &stderr)
	}
	words := strings.Fields(stderr.String())
	kibibytes, err := strconv.ParseInt(words[len(words)-1], 10, 64)
	check(err)
	return measurement{took, kibibytes << 10}
}

func (m measurement) String() string { return fmt.Sprintf("%.3f s", m.time.Seconds()) }

func (m measurement) megabytes() string { return fmt.Sprintf("%.0f MB", float64(m.memory)/1e6) }

// ratio says how many times as long as the base it took.
func (m measurement) ratio(base measurement) string {
	return fmt.Sprintf("%.2f×", m.time.Seconds()/base.time.Seconds())
}

func (m measurement) over(base measurement) string { return fmt.Sprintf("%s (%s)", m, m.ratio(base)) }

func header(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n", title)
	row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }
