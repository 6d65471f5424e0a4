package pipeline

import (
	"os"
	"path/filepath"
)

// RefuseOverwrite returns a usage error if target is one of the protected
// files, under whatever name or link.
func RefuseOverwrite(target string, protected ...string) error {
	for _, path := range protected {
		if path != "" && sameFile(target, path) {
			return Errorf(Usage, "writing to %s would overwrite %s; choose another output path", target, path)
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	absA, errA := filepath.Abs(a)
	absB, errB := filepath.Abs(b)
	return errA == nil && errB == nil && absA == absB
}
