//go:build linux

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

type measurement struct {
	seconds, cpu float64
	memory, heap int // peaks, in MB
	// trend is the memory at each sample.
	trend []int
}

// adoptOrphans makes a browser's processes ours when their parent exits, so that their CPU is counted.
func adoptOrphans() { check(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)) }

func (b *bench) descendants(pid int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(text)) {
			if child, _ := strconv.Atoi(field); child != b.server {
				pids = append(append(pids, child), b.descendants(child)...)
			}
		}
	}
	return pids
}

func (m *measurement) sample(pids []int) {
	kilobytes := map[string]int{}
	for _, pid := range pids {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
		for line := range strings.Lines(string(text)) {
			fields := strings.Fields(line)
			amount, _ := strconv.Atoi(fields[1])
			kilobytes[fields[0]] += amount
		}
	}
	m.trend = append(m.trend, kilobytes["Pss:"]>>10)
	m.memory, m.heap = max(m.memory, kilobytes["Pss:"]>>10), max(m.heap, kilobytes["Pss_Anon:"]>>10)
}

func childCPU() float64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// reap ends what a command left behind, and waits for it so that its CPU is counted.
func (b *bench) reap() {
	for pids := b.descendants(os.Getpid()); len(pids) > 0; pids = b.descendants(os.Getpid()) {
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		for _, pid := range pids {
			_, _ = syscall.Wait4(pid, nil, 0, nil)
		}
	}
}

// measure runs a command in the scratch folder, start-up included. Its output is discarded.
func (b *bench) measure(env []string, program string, args ...string) (m measurement) {
	syscall.Sync() // or it would pay for the writes of the run before
	var stderr bytes.Buffer
	command := exec.Command(program, args...)
	command.Dir, command.Env, command.Stderr = b.dir, append(os.Environ(), env...), &stderr
	before, started := childCPU(), time.Now()
	check(command.Start())
	done := make(chan error)
	go func() {
		err := command.Wait()
		m.seconds = time.Since(started).Seconds()
		done <- err
	}()
	for pause := 20 * time.Millisecond; ; pause = min(pause*3/2, time.Second) {
		select {
		case <-time.After(pause):
			m.sample(b.descendants(os.Getpid()))
		case err := <-done:
			if err != nil {
				log.Fatalf("%s %v: %v\n%s", program, args, err, &stderr)
			}
			b.reap()
			m.cpu = childCPU() - before
			return m
		}
	}
}

func (b *bench) threshOnce(command string, flags ...string) measurement {
	return b.measure(nil, b.thresh, append([]string{command, "job.yaml"}, flags...)...)
}

func (b *bench) median(once func() measurement) measurement {
	var all []measurement
	for range b.runs {
		all = append(all, once())
	}
	slices.SortFunc(all, func(x, y measurement) int { return cmp.Compare(x.seconds, y.seconds) })
	return all[len(all)/2]
}
