package main

import (
	"os"
	"path/filepath"
)

// findFormat has the fields of cat, except three that only slow find down: it
// looks up the user's and the group's name anew for each file, and has no birth time.
const findFormat = `%p\t%y\t%s\t%b\t%i\t%D\t%n\t%m\t%U\t%G\t%l\t%A@\t%T@\t%C@\n`

func find(path string) contender { return command("find", path, "-printf", findFormat) }

func (b *bench) cat() {
	header("cat", "Tree", "`cat`", "Memory", "`find -printf`", "With owners' names", "`rclone lsjson -R`", "`ncdu -e -o`", "System calls alone", "`cat` over those")
	for _, t := range b.trees {
		named := command("find", t.path, "-printf", `%u\t%g\t`+findFormat)
		named.slow = true
		m := b.race(
			command(b.inventory, "cat", t.path), find(t.path),
			command("rclone", "lsjson", "-R", t.path),
			command("ncdu", "-0", "-e", "-o", "-", t.path), command(b.floor, "calls", t.path), named)
		row(t.name, m[0].String(), m[0].megabytes(), m[1].over(m[0]), m[5].over(m[0]), m[2].over(m[0]), m[3].over(m[0]), m[4].String(), m[0].ratio(m[4]))
	}
}

func (b *bench) names() {
	header("cat --no-stat", "Tree", "`cat --no-stat`", "Memory", "`fd -u`", "getdents loop in C")
	for _, t := range b.trees {
		contenders := []contender{command(b.inventory, "cat", "--no-stat", t.path), command("fd", "-u", ".", t.path)}
		if t.name == "flat" {
			contenders = append(contenders, command(b.floor, "names", t.path))
		}
		m, loop := b.race(contenders...), ""
		if len(m) > 2 {
			loop = m[2].over(m[0])
		}
		row(t.name, m[0].String(), m[0].megabytes(), m[1].over(m[0]), loop)
	}
}

func (b *bench) outputs() {
	header("cat of the bushy tree, by destination", "Destination", "Time", "Memory", "Size")
	path := b.trees[0].path
	m := b.race(pipeline(`"$1" cat "$2" | cat`, b.inventory, path))[0]
	row("a pipe", m.String(), m.megabytes(), "")
	for _, name := range []string{"out.ldjson", "out.ldjson.gz", "out.ldjson.zst", "out.parquet"} {
		output := filepath.Join(b.dir, name)
		c := command(b.inventory, "cat", path, "-o", output)
		c.prepare = removing(output)
		m := b.race(c)[0]
		row("`"+name+"`", m.String(), m.megabytes(), megabytesOf(output))
		check(os.Remove(output))
	}
}

func removing(path string) func() func() {
	return func() func() {
		check(os.RemoveAll(path))
		return nil
	}
}
