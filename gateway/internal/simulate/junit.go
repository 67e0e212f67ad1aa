package simulate

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (n *junitCounts) add(c junitCase) {
	n.Tests++
	switch {
	case c.Error != nil:
		n.Errors++
	case c.Failure != nil:
		n.Failures++
	case c.Skipped != nil:
		n.Skipped++
	}
}

// WriteJUnit writes the report as JUnit XML, with a test suite for each file or
// Suite, and a case for each object. details gives the lines of a case's text.
func (report *Report) WriteJUnit(w io.Writer, details func(*ObjectResult) []string) error {
	var all junitSuites
	suites := map[string]*junitSuite{}
	add := func(c junitCase) {
		s := suites[c.Class]
		if s == nil {
			s = &junitSuite{Name: c.Class}
			suites[c.Class], all.Suites = s, append(all.Suites, s)
		}
		s.Cases = append(s.Cases, c)
		s.add(c)
		all.add(c)
	}
	for _, o := range report.Objects {
		c := junitCase{Name: o.Title(), Class: o.File, File: o.File, Line: o.Line}
		message, text := string(o.Result), strings.Join(details(o), "\n")
		if o.Case != nil {
			c = junitCase{Name: o.Case.Name + ": " + o.Title(), Class: o.Case.Suite, File: o.Case.File, Line: o.Case.Line}
			message = strings.Join(o.Case.Mismatches, "; ")
		}
		switch {
		case o.Result == Undecided:
			c.Error = &junitMessage{message, text}
		case o.Failed():
			c.Failure = &junitMessage{message, text}
		case o.Case == nil && len(o.Validators) == 0:
			c.Skipped = &junitMessage{Message: "no validator matched"}
		default:
			c.Output = text
		}
		add(c)
	}
	for _, f := range report.Errors {
		add(junitCase{
			Name: strings.TrimSpace("input " + f.String()), Class: cmp.Or(f.File, "usher"), File: f.File, Line: f.Line,
			Error: &junitMessage{Message: f.Cause},
		})
	}
	data, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	}
	return err
}
