//go:build linux

package main

import (
	"bytes"
	"cmp"
	"errors"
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

func descendants(pid int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(text)) {
			child, _ := strconv.Atoi(field)
			pids = append(append(pids, child), descendants(child)...)
		}
	}
	return pids
}

func (m *measurement) sample() {
	kilobytes := map[string]int{}
	for _, pid := range descendants(os.Getpid()) {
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
			m.sample()
		case err := <-done:
			if err != nil {
				log.Fatalf("%s %v: %v\n%s", program, args, err, &stderr)
			}
			for _, pid := range descendants(os.Getpid()) {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
			for err := error(nil); !errors.Is(err, syscall.ECHILD); {
				_, err = syscall.Wait4(-1, nil, 0, nil)
			}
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
