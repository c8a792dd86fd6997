package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// tree is a directory to list. pathOf is nil for a real one.
type tree struct {
	name, path string
	pathOf     func(i int) string
}

var extensions = []string{"jpg", "html.gz", "txt", "go", "parquet", "log"}

func flatPath(i int) string {
	return fmt.Sprintf("%016x.%s", rand.New(rand.NewPCG(1, uint64(i))).Uint64(), extensions[i%len(extensions)])
}

// bushyPath puts 20 files in each directory, three levels down.
func bushyPath(i int) string {
	dir := i / 20
	return fmt.Sprintf("project-%02d/set-%02d/part-%02d/%s", dir/1250, dir/25%50, dir%25, flatPath(i))
}

// generated returns a tree of sparse files, making it unless an earlier run did.
func (b *bench) generated(name string, pathOf func(int) string) tree {
	t := tree{name: name, path: filepath.Join(b.dir, fmt.Sprint(name, "-", b.files)), pathOf: pathOf}
	if _, err := os.Stat(t.path + ".done"); err == nil {
		return t
	}
	log.Println("generating", t.path)
	random := rand.New(rand.NewPCG(2, 0))
	for i := range b.files {
		path := filepath.Join(t.path, pathOf(i))
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		check(os.WriteFile(path, nil, 0o644))
		check(os.Truncate(path, random.Int64N(1<<20)))
	}
	check(os.WriteFile(t.path+".done", nil, 0o644))
	syscall.Sync()
	return t
}

// changeOnePercent gives new times to one file in a hundred, spread over the whole tree.
func (b *bench) changeOnePercent(t tree) {
	if t.pathOf == nil {
		return
	}
	for i := rand.IntN(100); i < b.files; i += 100 {
		check(os.Chtimes(filepath.Join(t.path, t.pathOf(i)), time.Time{}, time.Now()))
	}
	syscall.Sync()
}
