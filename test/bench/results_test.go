package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// results is a whole run, as results.json holds it.
type results struct {
	Cores   int      `json:"cores"`
	Go      string   `json:"go"`
	Series  []series `json:"series"`
	Targets []target `json:"targets"`
	Growth  []growth `json:"growth,omitempty"`
}

// series is one set-up under one work, in each round.
type series struct {
	Setup   string        `json:"setup"`
	Work    string        `json:"work"`
	Clients int           `json:"clients"`
	Rounds  []measurement `json:"rounds"`
}

// target is a ratio of two set-ups' throughput, taken round by round.
type target struct {
	Setup   string  `json:"setup"`
	Against string  `json:"against"`
	Work    string  `json:"work"`
	Must    float64 `json:"must,omitempty"`
	Aim     float64 `json:"aim,omitempty"`
	Ratio   spread  `json:"ratio"`
}

type spread struct {
	Median float64 `json:"median"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
}

func spreadOf(values []float64) spread {
	sorted := slices.Sorted(slices.Values(values))
	n := len(sorted)
	return spread{(sorted[(n-1)/2] + sorted[n/2]) / 2, sorted[0], sorted[n-1]}
}

func (s spread) format(digits int) string {
	return fmt.Sprintf("%.*f (%.*f to %.*f)", digits, s.Median, digits, s.Min, digits, s.Max)
}

func newResults() *results { return &results{Cores: runtime.NumCPU(), Go: runtime.Version()} }

func (r *results) find(setup, work string, clients int) *series {
	i := slices.IndexFunc(r.Series, func(s series) bool { return s.Setup == setup && s.Work == work && s.Clients == clients })
	if i < 0 {
		return nil
	}
	return &r.Series[i]
}

func (r *results) add(setup string, job work, m measurement) {
	if r.find(setup, job.name, job.clients) == nil {
		r.Series = append(r.Series, series{Setup: setup, Work: job.name, Clients: job.clients})
	}
	s := r.find(setup, job.name, job.clients)
	s.Rounds = append(s.Rounds, m)
}

func (s *series) spread(value func(measurement) float64) spread {
	values := make([]float64, len(s.Rounds))
	for i, m := range s.Rounds {
		values[i] = value(m)
	}
	return spreadOf(values)
}

func (s *series) throughput() spread {
	return s.spread(func(m measurement) float64 { return m.Throughput })
}

func (r *results) summarise() {
	for _, t := range []target{
		{Setup: usherOne, Against: floor, Work: "pod", Must: 0.70, Aim: 0.90},
		{Setup: usherWide, Against: floor, Work: "pod", Must: 0.70, Aim: 0.90},
		{Setup: usherOne, Against: nativeOne, Work: "pod", Must: 2, Aim: 3.5},
		{Setup: usherOne, Against: celPolicy, Work: "pod", Must: 2, Aim: 3.5},
		{Setup: usherTen, Against: nativeTen, Work: "pod", Must: 1.6, Aim: 2.5},
		{Setup: usherCrowd, Against: usherAlone, Work: "pod", Must: 0.90, Aim: 1},
		{Setup: usherOne, Against: floor, Work: "100 KB"},
		{Setup: usherOne, Against: floor, Work: "1 MB"},
	} {
		ours, theirs := r.find(t.Setup, t.Work, busy), r.find(t.Against, t.Work, busy)
		if ours == nil || theirs == nil {
			continue
		}
		ratios := make([]float64, len(ours.Rounds))
		for i := range ratios {
			ratios[i] = ours.Rounds[i].Throughput / theirs.Rounds[i].Throughput
		}
		t.Ratio = spreadOf(ratios)
		r.Targets = append(r.Targets, t)
	}
}

func (t target) verdict() string {
	switch {
	case t.Must == 0:
		return ""
	case t.Ratio.Median < t.Must:
		return fmt.Sprintf("MISSES %g", t.Must)
	case t.Ratio.Median < t.Aim:
		return fmt.Sprintf("reaches %g, short of the aim of %g", t.Must, t.Aim)
	}
	return fmt.Sprintf("reaches the aim of %g", t.Aim)
}

func (r *results) markdown() string {
	var b strings.Builder
	row := func(cells ...any) {
		for _, cell := range cells {
			fmt.Fprintf(&b, "| %v ", cell)
		}
		b.WriteString("|\n")
	}
	table := func(heads ...any) {
		b.WriteString("\n")
		row(heads...)
		b.WriteString(strings.Repeat("|---", len(heads)) + "|\n")
	}
	fmt.Fprintf(&b, "%d cores, %s. Medians, with the range of the rounds.\n", r.Cores, r.Go)

	table("Throughput at 16 clients", "Against", "Object", "Ratio", "Target")
	for _, t := range r.Targets {
		row(t.Setup, t.Against, t.Work, t.Ratio.format(2), t.verdict())
	}

	table("Set-up", "Object", "Clients", "Requests/s", "p50 ms", "p99 ms", "CPU ms a request", "Peak MiB")
	for _, s := range r.Series {
		byRole := func(digits int, values func(measurement) map[string]float64) string {
			var parts []string
			for _, role := range slices.Sorted(maps.Keys(values(s.Rounds[0]))) {
				parts = append(parts, fmt.Sprintf("%s %.*f", role, digits, s.spread(func(m measurement) float64 { return values(m)[role] }).Median))
			}
			return strings.Join(parts, ", ")
		}
		row(s.Setup, s.Work, s.Clients, s.throughput().format(0),
			fmt.Sprintf("%.1f", s.spread(func(m measurement) float64 { return m.P50 }).Median),
			fmt.Sprintf("%.1f", s.spread(func(m measurement) float64 { return m.P99 }).Median),
			byRole(2, func(m measurement) map[string]float64 { return m.CPU }),
			byRole(0, func(m measurement) map[string]float64 { return m.Memory }))
	}

	if len(r.Growth) > 0 {
		table("Tenants", "Validators", "Namespaces", "Gateway's peak MiB", "Apply to first denial ms", "Start to ready ms",
			"Writes an edit", "Writes when idle", "Calls for 100 unwanted requests", "Entries", "Configuration KiB")
	}
	for _, g := range r.Growth {
		row(g.Tenants, g.Validators, g.Namespaces, int(g.PeakMiB), int(g.FirstDenial), int(g.StartUp), g.WritesPerEdit, g.IdleWrites, g.UnwantedCalls, g.Entries, int(g.ConfigKiB))
	}
	return b.String()
}

// chart draws each set-up's throughput at 16 clients, with its range.
func (r *results) chart() string {
	const left, span, top, pitch = 250.0, 400.0, 48, 30
	var bars []*series
	var most float64
	for _, name := range []string{none, floor, usherWide, usherOne, nativeOne, celPolicy, usherTen, nativeTen} {
		if s := r.find(name, "pod", busy); s != nil {
			bars, most = append(bars, s), max(most, s.throughput().Max)
		}
	}
	var b strings.Builder
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="720" height="%d" font-family="sans-serif" font-size="13" fill="#1f2328" role="img">
<title>Throughput of each set-up</title><rect width="100%%" height="100%%" fill="#fff"/>
<text x="16" y="26" font-size="15" font-weight="bold">Pod creates a second, with ten policies, %d clients and %d cores</text>
`, top+len(bars)*pitch+10, busy, r.Cores)
	for i, s := range bars {
		t, y, colour := s.throughput(), top+i*pitch, "#afb8c1"
		if strings.HasPrefix(s.Setup, "Usher") {
			colour = "#0969da"
		}
		x := func(value float64) float64 { return left + value/most*span }
		fmt.Fprintf(&b, `<text x="%.0f" y="%d" text-anchor="end">%s</text><rect x="%.0f" y="%d" width="%.1f" height="20" fill="%s"/>`, left-10, y+15, s.Setup, left, y, x(t.Median)-left, colour)
		fmt.Fprintf(&b, `<path d="M%.1f %dH%.1f" stroke="#1f2328"/><text x="%.1f" y="%d">%.0f</text>`+"\n", x(t.Min), y+10, x(t.Max), x(t.Max)+8, y+15, t.Median)
	}
	return b.String() + "</svg>\n"
}

func (r *results) write(dir string) error {
	data, err := json.MarshalIndent(r, "", "  ")
	save := func(name, content string) error {
		return os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)
	}
	return errors.Join(err, os.MkdirAll(dir, 0o750), save("results.json", string(data)+"\n"), save("results.md", r.markdown()), save("chart.svg", r.chart()))
}

func TestRatiosPairTheRoundsAndAMissIsCalledOne(t *testing.T) {
	r := newResults()
	for _, round := range [][3]float64{{100, 60, 20}, {200, 130, 40}, {400, 200, 200}} {
		for i, name := range []string{floor, usherOne, nativeOne} {
			r.add(name, work{name: "pod", clients: busy}, measurement{Throughput: round[i]})
		}
	}
	r.summarise()
	for _, want := range []string{"0.60 (0.50 to 0.65) | MISSES 0.7", "3.00 (1.00 to 3.25) | reaches 2, short of the aim of 3.5"} {
		if !strings.Contains(r.markdown(), want) {
			t.Errorf("the table lacks %q:\n%s", want, r.markdown())
		}
	}
	if want := `width="130.0" height="20" fill="#0969da"`; !strings.Contains(r.chart(), want) {
		t.Errorf("the chart lacks %s:\n%s", want, r.chart())
	}
}
