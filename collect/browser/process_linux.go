package browser

import (
	"os/exec"
	"syscall"
)

// detach keeps Ctrl-C from the browser, so that pages can drain, and has it die with us.
func detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
