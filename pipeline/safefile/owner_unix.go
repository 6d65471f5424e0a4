//go:build unix

package safefile

import (
	"os"
	"syscall"
)

// keepOwner stops one run by root from taking a file away from the user whose job it is.
func keepOwner(file *os.File, old os.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid))
	}
}
