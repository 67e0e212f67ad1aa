package localcluster

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// Command describes a long-running child process.
type Command struct {
	// Name names it in errors and log files.
	Name    string
	Program string
	Args    []string
	// Env is added to this process's environment.
	Env []string
	// LogDir gets NAME.out and NAME.log, which a later run appends to.
	LogDir string
	// Stdout is a path to use in place of NAME.out.
	Stdout string
}

// Process is a running child. On Linux it dies with its parent, and Ctrl-C does
// not reach it, so that the parent can stop its children in order.
type Process struct {
	// Name is the Command's.
	Name string
	// Stdout and Stderr are the paths of the files that its output goes to.
	Stdout, Stderr string

	cmd    *exec.Cmd
	exited chan struct{}
}

// Start runs the command.
func (c Command) Start() (*Process, error) {
	p := &Process{
		Name:   c.Name,
		Stdout: cmp.Or(c.Stdout, filepath.Join(c.LogDir, c.Name+".out")),
		Stderr: filepath.Join(c.LogDir, c.Name+".log"),
		cmd:    exec.Command(c.Program, c.Args...),
		exited: make(chan struct{}),
	}
	const appending = os.O_WRONLY | os.O_CREATE | os.O_APPEND
	stdout, err := os.OpenFile(p.Stdout, appending, 0o600)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", c.Name, err)
	}
	defer stdout.Close()
	stderr, err := os.OpenFile(p.Stderr, appending, 0o600)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", c.Name, err)
	}
	defer stderr.Close()
	p.cmd.Stdout, p.cmd.Stderr = stdout, stderr
	p.cmd.Env = append(os.Environ(), c.Env...)
	p.cmd.SysProcAttr = childAttributes()

	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the starting thread ends,
		// so that thread is held for as long as the child lives.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait() // ExitCode reports it.
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting %s: %w", c.Name, err)
	}
	return p, nil
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// ExitCode waits for the process to end. It returns -1 if a signal ended it.
func (p *Process) ExitCode() int {
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(s os.Signal) { _ = p.cmd.Process.Signal(s) }

// Kill ends the process at once, and waits for it.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.exited
}

// Stop sends SIGTERM, kills the process if it outlasts grace, and says whether
// it ended by itself.
func (p *Process) Stop(grace time.Duration) bool {
	p.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
		return true
	case <-time.After(grace):
		p.Kill()
		return false
	}
}

// Tail returns the last lines of the process's standard error.
func (p *Process) Tail(lines int) string {
	content, err := os.ReadFile(p.Stderr)
	if err != nil {
		return err.Error()
	}
	all := strings.Split(strings.TrimSpace(string(content)), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}

// WaitOK waits until url answers 200. It gives up, with the end of the
// process's log, if the process ends first or takes two minutes.
func (p *Process) WaitOK(ctx context.Context, client *http.Client, url string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for {
		err := CheckOK(ctx, client, url)
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return fmt.Errorf("%s exited with code %d before it was ready:\n%s", p.Name, p.ExitCode(), p.Tail(15))
		case <-ctx.Done():
			return fmt.Errorf("%s did not become ready: %w\n%s", p.Name, err, p.Tail(15))
		case <-time.After(pollInterval):
		}
	}
}

const pollInterval = 50 * time.Millisecond

// CheckOK returns an error unless url answers 200.
func CheckOK(ctx context.Context, client *http.Client, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", url, response.Status)
	}
	return nil
}
