// Package param compiles the kinds of parameter that several stock checks
// take. It imports the SDK and no check.
package param

import (
	"errors"
	"regexp"

	"github.com/usher-gateway/usher/plugins/internal/fieldpath"
	"github.com/usher-gateway/usher/plugins/sdk"
)

// Pattern compiles an RE2 pattern that must cover a whole string. It returns
// nil for an empty one.
func Pattern(field, pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	// It must compile unwrapped too: "a)|(b" would compile in the group, and escape the anchors.
	re, err := regexp.Compile(pattern)
	if err == nil {
		re, err = regexp.Compile(`\A(?:` + pattern + `)\z`)
	}
	if err != nil {
		return nil, sdk.BadParam(field, "must be an RE2 pattern: %v", err)
	}
	return re, nil
}

// Each compiles every item of a list, and reports all the bad ones.
func Each[T any](field string, texts []string, compile func(string) (T, error)) ([]T, error) {
	var out []T
	var errs []error
	for i, text := range texts {
		v, err := compile(text)
		if err != nil {
			errs = append(errs, sdk.BadParam(fieldpath.Index(field, i), "%v", err))
		}
		out = append(out, v)
	}
	return out, errors.Join(errs...)
}
