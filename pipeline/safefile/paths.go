package safefile

import (
	"os"
	"path/filepath"
)

// Resolve follows a link to the file that it names, even if that does not exist yet.
func Resolve(path string) string {
	const mostLinks = 40
	for range mostLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			folder, _ := filepath.EvalSymlinks(filepath.Dir(path))
			target = filepath.Join(folder, target)
		}
		path = target
	}
	return path
}

// Same reports whether two paths name one file, under whatever name or link.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	absA, errA := filepath.Abs(Resolve(a))
	absB, errB := filepath.Abs(Resolve(b))
	return errA == nil && errB == nil && absA == absB
}
