// Package replay runs recorded requests through a candidate policy, and reports
// where its answers differ from the recorded ones. It may import simulate, record,
// manifest and the pure packages. It talks to no cluster.
package replay

import (
	"context"
	"io"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/usher-gateway/usher/gateway/internal/manifest"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/record"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/simulate"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// Options say what a Run replays, and through which candidate policy.
type Options struct {
	simulate.Options
	// Recordings has files and folders with recordings or audit logs, oldest first.
	Recordings []string
	// Namespace, if set, is the only one whose requests are replayed.
	Namespace string
	// Stdin is read for the path "-".
	Stdin io.Reader
}

// replayer is one Run.
type replayer struct {
	Options
	candidate  *simulate.Gateway
	namespaces map[string]*unstructured.Unstructured
	reader     record.Reader
	report     *Report

	// matched counts the requests that some validator wanted, and withoutOld the
	// updates among them that had no old object.
	matched, withoutOld int
	// unlabelled holds the namespaces whose labels no input gave.
	unlabelled map[string]bool
}

// Run replays the recordings. It fails at the first fault in the input.
func Run(ctx context.Context, o Options) (*Report, error) {
	docs, err := manifest.Read(o.Policy, o.Stdin)
	if err != nil {
		return nil, err
	}
	candidate, err := simulate.NewGateway(ctx, docs, &o.Options)
	if err != nil {
		return nil, err
	}
	defer candidate.Close()
	if err := o.Backends.CheckAllUsed(); err != nil {
		return nil, err
	}
	p := &replayer{
		Options: o, candidate: candidate, namespaces: manifest.Namespaces(candidate.Policy.Others), unlabelled: map[string]bool{},
		report: &Report{Format: "usher.dev/replay/v1", Changes: []*Row{}, rows: map[Key]*Row{}},
	}
	for _, path := range o.Recordings {
		files, err := manifest.Files(path, ".jsonl", ".log", ".json", ".gz")
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if err := p.replayFile(ctx, file); err != nil {
				return nil, err
			}
		}
	}
	p.report.Warnings = p.warnings()
	p.report.sort()
	return p.report, nil
}

func (p *replayer) replayFile(ctx context.Context, file string) error {
	r, name, err := manifest.Open(file, p.Stdin)
	if err != nil {
		return err
	}
	defer r.Close()
	return p.reader.Read(name, r, func(e *record.Entry, line int) error {
		if p.Namespace == "" || e.Request.Namespace == p.Namespace {
			p.replay(ctx, e, manifest.Position{File: name, Line: line})
		}
		return ctx.Err()
	})
}

// review returns an entry's request, with what is known of its namespace.
func (p *replayer) review(e *record.Entry) *review.Review {
	r := review.New(e.Request)
	if !r.Namespaced() {
		return r
	}
	labels, annotations := e.NamespaceLabels, e.NamespaceAnnotations
	// A Namespace in the candidate is part of what is being tried.
	if namespace := p.namespaces[r.Namespace]; namespace != nil {
		labels, annotations = namespace.GetLabels(), namespace.GetAnnotations()
	} else if labels == nil && len(p.NamespaceLabels) == 0 && !p.candidate.Snapshot.Protects(r.Namespace) {
		p.unlabelled[r.Namespace] = true
	}
	r.SetNamespace(simulate.NamespaceLabels(r.Namespace, labels, p.NamespaceLabels), annotations)
	return r
}

// warnings says what makes the report less than complete.
func (p *replayer) warnings() (warnings []string) {
	add := func(n int, noun, rest string) {
		if n > 0 {
			warnings = append(warnings, verdict.Count(n, noun)+rest)
		}
	}
	for _, err := range p.candidate.Warnings {
		warnings = append(warnings, err.Error())
	}
	s := p.report.Summary
	add(p.reader.Torn, "file", " ended in a torn line, which was left out")
	add(s.Redacted, "request", " for Secrets or tokens could not be replayed, since their objects are never kept")
	add(s.WithoutObject, "request", " could not be replayed for lack of an object; an audit log needs level RequestResponse")
	add(p.withoutOld, "update", " had no earlier version in the log, so the new object stood in for the old")
	needsLabels := slices.ContainsFunc(p.candidate.Snapshot.Validators(), func(v *policy.Validator) bool {
		return !v.Tenant.Cluster || v.Spec.Match.NamespaceSelector != nil
	})
	if names := slices.Sorted(maps.Keys(p.unlabelled)); needsLabels && len(names) > 0 {
		add(len(names), "namespace", ", such as "+names[0]+", had unknown labels; add the output of kubectl get namespaces -o yaml with --policy")
	}
	if s.Requests > 0 && p.matched == 0 {
		warnings = append(warnings, "no validator matched anything, so nothing was checked")
	}
	return warnings
}
