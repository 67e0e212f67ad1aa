package offline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/usher-gateway/usher/gateway/internal/cli/command"
	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/manifest"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/record"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

type replayOptions struct {
	policyFlags
	namespace string
	output    *command.Output
}

func replayCommand() *cobra.Command {
	var o replayOptions
	cmd := &cobra.Command{
		Use:   "replay --policy PATH FILE...",
		Short: "Show what a candidate policy would change in recorded traffic",
		Long: `Run recorded requests through a candidate policy, and count those that would be
newly denied, warned about or allowed, by validator and namespace. FILE is a
recording from usher serve --record-dir or a Kubernetes audit log, plain or
gzipped, a folder of them, or - for standard input. No cluster is contacted.

Exit status: 0 if nothing is newly denied, 1 if something is, 2 for bad input, a
validator that could not run, or when no request could be replayed.`,
		Example: `  # Try a policy on what one replica has recorded
  kubectl -n usher-system exec deploy/usher -- usher replay export /var/lib/usher/recordings > reviews.jsonl
  usher replay --policy candidate/ reviews.jsonl

  # Try it on the API server's audit log, with the namespaces' labels
  kubectl get namespaces -o yaml > namespaces.yaml
  usher replay --policy candidate/ --policy namespaces.yaml audit.log`,
		Args: needFiles("a recording or an audit log"),
		RunE: o.run,
	}
	o.bind(cmd)
	o.output = command.BindOutput(cmd, "table", "json")
	cmd.Flags().StringVarP(&o.namespace, "namespace", "n", "", "replay only the requests in this namespace")
	cmd.AddCommand(&cobra.Command{
		Use:   "export DIR",
		Short: "Print a gateway's recordings, for an image that has no shell",
		Example: `  # Fetch one replica's recordings
  kubectl -n usher-system exec deploy/usher -- usher replay export /var/lib/usher/recordings > reviews.jsonl`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return record.Export(cmd.OutOrStdout(), args[0]) },
	})
	return cmd
}

func (o *replayOptions) run(cmd *cobra.Command, paths []string) error {
	if len(o.paths) == 0 {
		return fmt.Errorf("pass the candidate with --policy PATH; see '%s --help'", cmd.CommandPath())
	}
	ctx := cmd.Context()
	docs, err := manifest.Read(o.paths, cmd.InOrStdin())
	if err != nil {
		return err
	}
	s, err := o.simulate(ctx, docs)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := o.backends.CheckAllUsed(); err != nil {
		return err
	}

	p := &replayer{replayOptions: o, simulation: s, namespaces: namespacesOf(s.policy.Others), report: newReplayReport(), unlabelled: map[string]bool{}}
	var reader record.Reader
	for _, path := range paths {
		files, err := manifest.Files(path, ".jsonl", ".log", ".json", ".gz")
		if err != nil {
			return err
		}
		for _, file := range files {
			if err := p.replayFile(ctx, &reader, file, cmd.InOrStdin()); err != nil {
				return err
			}
		}
	}
	p.report.finish(p.warnings(&reader))
	if o.output.Format == "json" {
		err = writeJSON(cmd.OutOrStdout(), p.report)
	} else {
		err = p.report.writeTable(cmd.OutOrStdout())
	}
	for _, warning := range p.report.Warnings {
		say(cmd.ErrOrStderr(), "warning: %s", warning)
	}
	switch summary := p.report.Summary; {
	case err != nil:
		return err
	case summary.Replayed == 0:
		return errors.New("the input holds no request that can be replayed")
	case summary.Undecided > 0:
		return command.Undecided
	case summary.NewlyDenied > 0:
		return command.Negative
	}
	return nil
}

type replayer struct {
	*replayOptions
	simulation *simulation
	namespaces map[string]*unstructured.Unstructured
	report     *replayReport

	matched, withoutOld int
	unlabelled          map[string]bool
}

func (p *replayer) replayFile(ctx context.Context, reader *record.Reader, file string, stdin io.Reader) error {
	r, name, err := manifest.Open(file, stdin)
	if err != nil {
		return err
	}
	defer r.Close()
	return reader.Read(name, r, func(e *record.Entry, line int) error {
		if p.namespace == "" || e.Request.Namespace == p.namespace {
			p.replay(ctx, e, manifest.Position{File: name, Line: line})
		}
		return ctx.Err()
	})
}

func (p *replayer) review(e *record.Entry) *review.Review {
	r := review.New(e.Request)
	if !r.Namespaced() {
		return r
	}
	labels, annotations := e.NamespaceLabels, e.NamespaceAnnotations
	// A Namespace in the candidate is part of what is being tried.
	if namespace := p.namespaces[r.Namespace]; namespace != nil {
		labels, annotations = namespace.GetLabels(), namespace.GetAnnotations()
	} else if labels == nil && len(p.namespaceLabels) == 0 && !p.simulation.snapshot.Protects(r.Namespace) {
		p.unlabelled[r.Namespace] = true
	}
	r.SetNamespace(withNameLabel(r.Namespace, labels, p.namespaceLabels), annotations)
	return r
}

func (p *replayer) replay(ctx context.Context, e *record.Entry, at manifest.Position) {
	r, summary := p.review(e), &p.report.Summary
	summary.Requests++
	if e.Redacted || e.NoObject || r.Object.Raw == nil && r.Operation != admissionv1.Delete {
		if p.wanted(r) {
			if e.Redacted {
				summary.Redacted++
			} else {
				summary.WithoutObject++
			}
			return
		}
		if e.Answer != decision.Denied {
			summary.Ignored++
			return
		}
	}
	summary.Replayed++
	outcomes := p.simulation.admit(ctx, r).outcomes()
	if len(outcomes) > 0 {
		if p.matched++; e.NoOldObject {
			p.withoutOld++
		}
	}
	seen := example{Position: at, Time: e.Time, Operation: string(r.Operation), Resource: r.ResourceName(), Name: r.DisplayName(), User: r.UserInfo.Username}
	note := func(change change, validator, message string) {
		seen.Message = message
		p.report.add(changeKey{change, validator, r.Namespace}, seen)
	}
	switch failed := filter(outcomes, func(o *verdict.Outcome) bool { return o.Verdict == verdict.Error }); {
	case len(failed) > 0:
		summary.Undecided++
		for _, o := range failed {
			note(couldNotRun, o.ID(), failure(o))
		}
	case e.Answer == decision.Denied && len(filter(outcomes, (*verdict.Outcome).Denies)) == 0:
		summary.NewlyAllowed++
		for _, id := range e.DeniedBy {
			note(newlyAllowed, id, p.whyAllowed(id))
		}
	case e.Answer != decision.Denied:
		denials := filter(outcomes, (*verdict.Outcome).Denies)
		warnings := filter(outcomes, func(o *verdict.Outcome) bool {
			return o.WouldDeny() && !slices.ContainsFunc(e.WarnedBy, func(id string) bool { return p.counterpart(id) == o.ID() })
		})
		summary.NewlyDenied += min(len(denials), 1)
		summary.NewlyWarned += min(len(warnings), 1)
		for _, o := range denials {
			note(newlyDenied, o.ID(), firstViolation(o))
		}
		for _, o := range warnings {
			note(newlyWarned, o.ID(), firstViolation(o))
		}
	}
}

// wanted says whether the candidate's verdict could depend on the object.
func (p *replayer) wanted(r *review.Review) bool {
	s := p.simulation
	return s.snapshot.Excluded(r) == "" &&
		len(s.snapshot.Matcher(policy.Mutating, r, s.now()).Candidates)+len(s.snapshot.Matcher(policy.Validating, r, s.now()).Candidates) > 0
}

// counterpart returns the candidate's name for a recorded validator. A candidate
// with no Tenant keeps the names under the local one.
func (p *replayer) counterpart(id string) string {
	if _, name, ok := strings.Cut(id, "/"); ok && p.simulation.snapshot.Validator(id) == nil {
		return manifest.LocalTenant + "/" + name
	}
	return id
}

func (p *replayer) whyAllowed(id string) string {
	if p.simulation.snapshot.Validator(p.counterpart(id)) == nil {
		return "it is not in the candidate"
	}
	return "it no longer denies this"
}

func (p *replayer) warnings(reader *record.Reader) (warnings []string) {
	add := func(n int, noun, rest string) {
		if n > 0 {
			warnings = append(warnings, count(n, noun)+rest)
		}
	}
	for _, err := range p.simulation.warnings {
		warnings = append(warnings, err.Error())
	}
	s := p.report.Summary
	add(reader.Torn, "file", " ended in a torn line, which was left out")
	add(s.Redacted, "request", " for Secrets or tokens could not be replayed, since their objects are never kept")
	add(s.WithoutObject, "request", " could not be replayed for lack of an object; an audit log needs level RequestResponse")
	add(p.withoutOld, "update", " had no earlier version in the log, so the new object stood in for the old")
	needsLabels := slices.ContainsFunc(p.simulation.snapshot.Validators(), func(v *policy.Validator) bool {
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

func filter(outcomes []verdict.Outcome, keep func(*verdict.Outcome) bool) (kept []*verdict.Outcome) {
	for i := range outcomes {
		if keep(&outcomes[i]) {
			kept = append(kept, &outcomes[i])
		}
	}
	return kept
}

func firstViolation(o *verdict.Outcome) string {
	if len(o.Violations) == 0 {
		return ""
	}
	return violation{Field: o.Violations[0].Field, Message: o.Violations[0].Message}.String()
}
