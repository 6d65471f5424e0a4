//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// peers are the rivals. Each is a project of its own, built in a copy of its sources.
type peers struct{ source, built string }

// ready returns the path of a peer's program, building it on first use; or "" if it cannot be had.
func (p peers) ready(name, folder, product string, build ...string) string {
	path := filepath.Join(p.built, folder, product)
	if _, err := os.Stat(path); err == nil {
		return path
	}
	_, err := os.Stat(filepath.Join(p.source, folder))
	if _, uncopied := os.Stat(p.built); err == nil && uncopied != nil {
		err = os.CopyFS(p.built, os.DirFS(p.source))
	}
	if err == nil {
		command := exec.Command(build[0], build[1:]...)
		command.Dir = filepath.Join(p.built, folder)
		err = command.Run()
	}
	if err != nil {
		fmt.Printf("  %s is left out: %v\n", name, err)
		return ""
	}
	return path
}

func (p peers) colly() string {
	return p.ready("Colly", "crawl", "colly", "go", "build", "-buildvcs=false", "-o", "colly", "./static")
}

func (p peers) benthos() string {
	return p.ready("Benthos", "transform/benthos", "benthos", "go", "build", "-buildvcs=false", "-o", "benthos", ".")
}

func (p peers) crawlee() string {
	modules := p.ready("Crawlee", "crawl/peers", "node_modules", "npm", "install", "--ignore-scripts")
	if modules != "" {
		return filepath.Join(filepath.Dir(modules), "crawlee.mjs")
	}
	return ""
}
