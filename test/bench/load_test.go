package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// work is a dry-run create that some clients repeat without a pause.
type work struct {
	name    string
	body    []byte
	clients int
}

// measurement is one set-up under one work, once.
type measurement struct {
	Throughput float64 `json:"requestsPerSecond"`
	P50        float64 `json:"p50Milliseconds"`
	P99        float64 `json:"p99Milliseconds"`
	// CPU and Memory are by role, summed over the role's processes.
	CPU    map[string]float64 `json:"cpuMillisecondsPerRequest"`
	Memory map[string]float64 `json:"peakMiB"`
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func (w *world) measure(s setup, job work) measurement {
	pids := map[string][]int{"apiserver": {w.apiServer().PID()}}
	for role, processes := range s.processes() {
		for _, p := range processes {
			pids[role] = append(pids[role], p.PID())
		}
	}
	total := func(read func(pid int) float64) map[string]float64 {
		sums := map[string]float64{}
		for role, list := range pids {
			for _, pid := range list {
				sums[role] += read(pid)
			}
		}
		return sums
	}

	w.drive(job, *duration/4)
	total(w.resetPeak)
	before, start := total(w.cpuMilliseconds), time.Now()
	latencies := w.drive(job, *duration)
	m := measurement{Throughput: float64(len(latencies)) / time.Since(start).Seconds(), CPU: total(w.cpuMilliseconds), Memory: total(w.peakMiB)}
	for role := range m.CPU {
		m.CPU[role] = (m.CPU[role] - before[role]) / float64(len(latencies))
	}
	m.P50, m.P99 = milliseconds(latencies[len(latencies)/2]), milliseconds(latencies[len(latencies)*99/100])
	return m
}

// drive returns the sorted latencies. Anything but a clean admission ends the run.
func (w *world) drive(job work, length time.Duration) []time.Duration {
	client := w.env.HTTPClient(w.b)
	url := w.env.Cluster.URL + "/api/v1/namespaces/" + team + "/pods?dryRun=All"
	end := time.Now().Add(length)
	latencies := make([][]time.Duration, job.clients)
	group, ctx := errgroup.WithContext(w.b.Context())
	for i := range job.clients {
		group.Go(func() error {
			var answer bytes.Buffer
			for start := time.Now(); start.Before(end); start = time.Now() {
				request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(job.body))
				if err != nil {
					return err
				}
				request.Header.Set("Content-Type", "application/json")
				request.Header.Set("Accept-Encoding", "identity")
				response, err := client.Do(request)
				if err != nil {
					return err
				}
				answer.Reset()
				_, err = io.Copy(&answer, response.Body)
				_ = response.Body.Close()
				if warning := response.Header.Get("Warning"); err != nil || warning != "" || response.StatusCode != http.StatusCreated {
					return fmt.Errorf("a good Pod got %s, warning %q, error %w: %.500s", response.Status, warning, err, answer.Bytes())
				}
				latencies[i] = append(latencies[i], time.Since(start))
			}
			return nil
		})
	}
	w.must(group.Wait())
	return slices.Sorted(slices.Values(slices.Concat(latencies...)))
}

func (w *world) proc(pid int, file string) string {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	w.must(err)
	return string(data)
}

func (w *world) number(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	w.must(err)
	return value
}

// cpuMilliseconds is user plus system time, which Linux counts in hundredths of a second.
func (w *world) cpuMilliseconds(pid int) float64 {
	_, afterName, _ := strings.Cut(w.proc(pid, "stat"), ") ")
	fields := strings.Fields(afterName)
	return (w.number(fields[11]) + w.number(fields[12])) * 10
}

func (w *world) peakMiB(pid int) float64 {
	_, rest, _ := strings.Cut(w.proc(pid, "status"), "VmHWM:")
	return w.number(strings.Fields(rest)[0]) / 1024
}

func (w *world) resetPeak(pid int) float64 {
	w.must(os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte("5"), 0))
	return 0
}
