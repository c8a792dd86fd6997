package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"inventory/internal/testfs/share"
)

const shareFiles = 20_000

func (b *bench) share() {
	header(fmt.Sprintf("cat of %d files through FUSE, at 1 ms a call", shareFiles),
		"Tree", "READDIRPLUS", "`cat`", "`fd -u -j64 --size +0b`", "`find -printf`")
	mountPoint := filepath.Join(b.dir, "share")
	check(os.MkdirAll(mountPoint, 0o755))
	for _, t := range b.trees[:2] {
		for _, plus := range []bool{false, true} {
			slow := share.New()
			slow.Latency, slow.Plus = time.Millisecond, plus
			for i := range shareFiles {
				slow.AddFile(t.pathOf(i))
			}
			contenders := []contender{
				command(b.inventory, "cat", mountPoint), command("fd", "-u", "-j64", "--size", "+0b", ".", mountPoint), find(mountPoint),
			}
			contenders[2].slow = true
			for i := range contenders {
				contenders[i].prepare = func() func() { // a new mount has nothing cached
					unmount, err := slow.Mount(mountPoint)
					check(err)
					return func() { check(unmount()) }
				}
			}
			m := b.race(contenders...)
			row(t.name, map[bool]string{true: "yes", false: "no"}[plus], m[0].String(), m[1].over(m[0]), m[2].over(m[0]))
		}
	}
}
