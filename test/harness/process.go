package harness

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/usher-gateway/usher/internal/localcluster"
)

// A race-enabled program otherwise sleeps for a second as it exits.
const quickRaceExit = "GORACE=atexit_sleep_ms=0"

var crashReport = regexp.MustCompile(`(?m)^(WARNING: DATA RACE|panic: |fatal error: )`)

func failOnCrash(t testing.TB, name, stderr string) {
	t.Helper()
	if at := crashReport.FindStringIndex(stderr); at != nil {
		t.Errorf("%s crashed or raced:\n%.8000s", name, stderr[at[0]:])
	}
}

// Process is a long-running child of a test. One goroutine at a time may stop
// and restart it.
type Process struct {
	*localcluster.Process
	command localcluster.Command
}

// StartProcess runs a program until the test ends, with env added to its environment.
func StartProcess(t testing.TB, name string, env []string, program string, args ...string) *Process {
	t.Helper()
	return startCommand(t, localcluster.Command{Name: name, Program: program, Args: args, Env: env})
}

func startCommand(t testing.TB, command localcluster.Command) *Process {
	t.Helper()
	command.Env, command.LogDir = append([]string{quickRaceExit}, command.Env...), t.TempDir()
	p, name := &Process{command: command}, command.Name
	var err error
	p.Process, err = p.command.Start()
	Must(t, err)
	t.Cleanup(func() {
		p.Kill()
		failOnCrash(t, name, p.Log(t))
		if t.Failed() {
			t.Logf("the end of %s's log:\n%s", name, p.Tail(40))
		}
	})
	return p
}

// Terminate sends SIGTERM, and fails the test unless the process exits with 0.
func (p *Process) Terminate(t testing.TB) {
	t.Helper()
	if !p.Stop(Patience) || p.ExitCode() != 0 {
		t.Fatalf("%s did not stop cleanly: exit code %d", p.Name, p.ExitCode())
	}
}

// Restart kills the process if it still runs, and starts it as before.
func (p *Process) Restart(t testing.TB) {
	t.Helper()
	p.Kill()
	process, err := p.command.Start()
	Must(t, err)
	p.Process = process
}

// Freeze suspends the process. Its sockets stay open, and nothing answers.
func (p *Process) Freeze() { p.Signal(syscall.SIGSTOP) }

// Thaw resumes a frozen process.
func (p *Process) Thaw() { p.Signal(syscall.SIGCONT) }

// Log returns all that the process has written to standard error.
func (p *Process) Log(t testing.TB) string {
	t.Helper()
	return ReadFile(t, p.Stderr)
}

// Output returns all that the process has written to standard output.
func (p *Process) Output(t testing.TB) string {
	t.Helper()
	return ReadFile(t, p.Stdout)
}

// WaitListening waits until address accepts connections.
func (p *Process) WaitListening(t testing.TB, address string) {
	t.Helper()
	Eventually(t, func() error {
		select {
		case <-p.Exited():
			t.Fatalf("%s exited with code %d before it listened", p.Name, p.ExitCode())
		default:
		}
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// ReadFile returns a file's text.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	Must(t, err)
	return string(content)
}

// Result is what a finished command left.
type Result struct {
	Command        string
	Stdout, Stderr string
	Code           int
}

// Run runs a command to its end. Only a failure to start, a race report or a
// panic fails the test.
func Run(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Env = append(cmd.Environ(), quickRaceExit)
	if err := cmd.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			t.Fatal(err)
		}
	}
	failOnCrash(t, cmd.Path, stderr.String())
	return Result{strings.Join(cmd.Args, " "), stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (r Result) String() string {
	return fmt.Sprintf("$ %s\n%s%s(exit code %d)", r.Command, r.Stdout, r.Stderr, r.Code)
}

// OK fails the test unless the command exited with 0, and returns its output.
func (r Result) OK(t testing.TB) string {
	t.Helper()
	if r.Code != 0 {
		t.Fatalf("want success:\n%s", r)
	}
	return r.Stdout
}

// Fails fails the test unless the command failed and its standard error holds
// every wanted text.
func (r Result) Fails(t testing.TB, want ...string) {
	t.Helper()
	if r.Code == 0 {
		t.Fatalf("want a failure:\n%s", r)
	}
	Contains(t, r.Stderr, want...)
}
