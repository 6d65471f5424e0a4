//go:build !unix

package safefile

import "os"

func keepOwner(*os.File, os.FileInfo) {}
