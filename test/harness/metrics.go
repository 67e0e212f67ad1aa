package harness

import (
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Metrics is one scrape, in Prometheus' text format.
type Metrics string

func scrape(t testing.TB, c *http.Client, url string) Metrics {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, http.NoBody)
	Must(t, err)
	response, err := c.Do(request)
	Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Must(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s answers %s: %s", url, response.Status, body)
	}
	return Metrics(body)
}

// Series returns the lines of a metric that have all of the labels, each given
// as it is printed, such as `tenant="games"`.
func (m Metrics) Series(name string, labels ...string) []string {
	var series []string
	for line := range strings.Lines(string(m)) {
		lacks := func(label string) bool {
			return !strings.Contains(line, "{"+label) && !strings.Contains(line, ","+label)
		}
		if (strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ")) && !slices.ContainsFunc(labels, lacks) {
			series = append(series, strings.TrimSpace(line))
		}
	}
	return series
}

// Sum adds up the values of Series.
func (m Metrics) Sum(name string, labels ...string) (sum float64) {
	for _, line := range m.Series(name, labels...) {
		value, _ := strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64)
		sum += value
	}
	return sum
}
