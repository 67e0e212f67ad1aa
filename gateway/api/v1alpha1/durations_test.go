package v1alpha1

import (
	"os"
	"regexp"
	"testing"
	"time"
)

// The gateway writes an accepted spec back into the status, in Go's form.
func TestAnAcceptedDurationPassesItsRuleAgain(t *testing.T) {
	rule := regexp.MustCompile(`self.matches\('(.*)'\) && duration\(self\) >= duration\('(\w+)'\) && duration\(self\) <= duration\('(\w+)'\)`)
	for _, file := range []string{"rollout.go", "tenant.go", "validator.go"} {
		source, err := os.ReadFile(file)
		parts := rule.FindStringSubmatch(string(source))
		if err != nil || parts == nil {
			t.Fatalf("%s has no duration rule with both bounds: %v", file, err)
		}
		form := regexp.MustCompile(parts[1])
		low, _ := time.ParseDuration(parts[2])
		high, _ := time.ParseDuration(parts[3])
		for _, d := range []time.Duration{low, low + 1, time.Second + 1, high - 1, high} {
			if text := d.String(); !form.MatchString(text) || len(text) > 32 {
				t.Errorf("the rule in %s refuses %s", file, text)
			}
		}
	}
}
