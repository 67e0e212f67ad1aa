package golden

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

const roundMark = "--- # Then"

var directive = regexp.MustCompile(`(?m)^# (show|flags|gateway|plugin): (.*)$`)

// round is one batch of an input's objects, with the comments that steer it.
type round struct {
	// heading is the line that begins any round but the first. The output repeats it.
	heading string
	yaml    string

	show, flags                   []string
	restart, pluginUp, pluginDown bool
}

func readRounds(t *testing.T, path string) []round {
	t.Helper()
	var rounds []round
	for i, text := range splitRounds(readFile(t, path)) {
		r := round{yaml: text}
		if i > 0 {
			r.heading, r.yaml, _ = strings.Cut(text, "\n")
			r.heading += "\n"
		}
		for _, m := range directive.FindAllStringSubmatch(text, -1) {
			switch {
			case m[1] == "show" && i == 0:
				r.show = strings.Fields(m[2])
			case m[1] == "flags" && i == 0:
				r.flags = strings.Fields(m[2])
			case m[0] == "# gateway: restart":
				r.restart = true
			case m[0] == "# plugin: up":
				r.pluginUp = true
			case m[0] == "# plugin: down":
				r.pluginDown = true
			default:
				t.Fatalf("%s: %q means nothing in round %d", path, m[0], i+1)
			}
		}
		rounds = append(rounds, r)
	}
	if len(rounds[0].show) == 0 {
		t.Fatalf("%s needs a line such as \"# show: entries guard statuses\"", path)
	}
	return rounds
}

// splitRounds cuts an input or an output before each roundMark.
func splitRounds(text string) []string {
	parts := strings.Split(text, roundMark)
	for i := 1; i < len(parts); i++ {
		parts[i] = roundMark + parts[i]
	}
	return parts
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
