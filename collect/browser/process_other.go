//go:build !linux

package browser

import "os/exec"

// detach does nothing here: the browser exits when its pipe to us closes.
func detach(*exec.Cmd) {}
