package offline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/usher-gateway/usher/gateway/internal/cli/command"
	"github.com/usher-gateway/usher/gateway/internal/manifest"
)

const defaultUser = "usher:test"

type testOptions struct {
	policyFlags
	circumstances circumstances
	old           []string
	suites        []string
	verbose       bool
	output        *command.Output
}

func testCommand() *cobra.Command {
	var o testOptions
	cmd := &cobra.Command{
		Use:   "test (--policy PATH... FILE... | --suite PATH)",
		Short: "Give a policy's verdicts on manifests, with no cluster",
		Long: `Run manifests through a policy on the gateway's own engine: mutators first, then
validators. Stock checks run in this process; --backend reaches the others. FILE
is a file, a folder, or - for standard input. With no Tenant in the policy, its
validators apply everywhere.

Exit status: 0 if all is allowed, 1 if something is denied, 2 if there is no
verdict, as for a bad file or a validator that could not run, whatever its
failure policy. With --suite, 1 means that a result is not the expected one.`,
		Example: `  # Check a chart before it is installed
  helm template web ./chart | usher test --policy policy/ -

  # Check an update, by a given user, in a team's namespace
  usher test -p policy/ --old live.yaml --as alice --namespace-label usher.dev/tenant=games new.yaml

  # Check with your own plugin, running on this machine
  usher test -p validator.yaml --backend checks=127.0.0.1:9000 pod.yaml

  # Run every suite below a folder, for CI
  usher test --suite tests/ -o junit > junit.xml`,
		RunE: o.run,
	}
	o.bind(cmd)
	o.output = command.BindOutput(cmd, "text", "json", "junit", "sarif")
	c, flags := &o.circumstances, cmd.Flags()
	flags.StringArrayVar(&o.suites, "suite", nil, "file or folder with Suites, which declare expected results (repeatable)")
	flags.StringVarP(&c.Namespace, "namespace", "n", "default", "namespace of the objects that name none")
	choice(cmd, &c.Operation, "operation", "what to simulate, by default UPDATE for an object in --old and CREATE for others", "", "CREATE", "UPDATE", "DELETE")
	flags.StringArrayVar(&o.old, "old", nil, "file or folder with the objects as they were before an update (repeatable)")
	flags.StringVar(&c.Subresource, "subresource", "", "subresource to update, such as status, scale or ephemeralcontainers")
	flags.StringVar(&c.User, "as", defaultUser, "user who makes the requests")
	flags.StringArrayVar(&c.Groups, "as-group", nil, "group of that user (repeatable)")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "list every validator, with the reason for each that did not fire")
	return cmd
}

func (o *testOptions) run(cmd *cobra.Command, files []string) error {
	o.circumstances.NamespaceLabels = o.namespaceLabels
	report := &testReport{Format: "usher.dev/test/v1", Objects: []*objectResult{}}
	switch {
	case len(o.suites) > 0 && len(o.old) > 0:
		return errors.New("--old does not apply to suites: give a case oldFile or oldObject")
	case len(o.suites) > 0:
		// A shell expands --suite *.yaml into one flag and many arguments.
		report.fail(o.runSuites(cmd.Context(), report, slices.Concat(o.suites, files), cmd.InOrStdin()))
	case len(o.paths) == 0:
		return fmt.Errorf("pass --policy PATH with the objects to check, or --suite PATH; see '%s --help'", cmd.CommandPath())
	case len(files) == 0:
		return needFiles("the objects to check")(cmd, files)
	default:
		report.fail(o.runFiles(cmd.Context(), report, files, cmd.InOrStdin()))
	}
	if err := cmd.Context().Err(); err != nil {
		return errors.New("interrupted")
	}
	report.finish()

	var err error
	switch out := cmd.OutOrStdout(); o.output.Format {
	case "json":
		err = writeJSON(out, report)
	case "junit":
		err = writeJUnit(out, report)
	case "sarif":
		err = writeJSON(out, toSARIF(report))
	default:
		writeText(out, report, o.verbose)
	}
	for _, warning := range report.Warnings {
		say(cmd.ErrOrStderr(), "warning: %s", warning)
	}
	for _, problem := range report.Errors {
		say(cmd.ErrOrStderr(), "error: %s", problem)
	}
	if err != nil || report.ExitCode == 0 {
		return err
	}
	return command.Exit(report.ExitCode)
}

func (o *testOptions) runFiles(ctx context.Context, report *testReport, files []string, stdin io.Reader) error {
	policyDocs, policyErr := manifest.Read(o.paths, stdin)
	// A shell expands --policy *.yaml into one flag and many arguments.
	for len(files) > 1 && files[0] != manifest.Stdin {
		docs, err := manifest.Read(files[:1], nil)
		if err != nil || !onlyPolicy(docs) {
			break
		}
		report.warn(manifest.Position{File: files[0]}.Errorf("read as policy, since it holds nothing else; put --policy before it to say so"))
		policyDocs, files = append(policyDocs, docs...), files[1:]
	}
	old, oldErr := manifest.Read(o.old, stdin)
	objects, objectsErr := manifest.Read(files, stdin)
	if policyErr != nil || oldErr != nil {
		return errors.Join(policyErr, oldErr, objectsErr)
	}
	s, err := o.simulate(ctx, policyDocs)
	if err != nil {
		return errors.Join(err, objectsErr)
	}
	defer s.Close()
	if err := o.backends.CheckAllUsed(); err != nil {
		return err
	}
	report.warn(s.warnings...)
	if len(objects) == 0 && objectsErr == nil {
		return errors.New("the input holds no object; if a command feeds it, see whether that failed")
	}
	results, err := report.check(ctx, s, o.circumstances, objects, old)
	report.Objects = append(report.Objects, results...)
	return errors.Join(objectsErr, err)
}

func onlyPolicy(docs []*manifest.Document) bool {
	return slices.ContainsFunc(docs, (*manifest.Document).IsPolicy) &&
		!slices.ContainsFunc(docs, func(d *manifest.Document) bool { return !d.IsPolicy() && !d.IsNamespace() && !d.IsCRD() })
}

// check returns the result of each object that makes a request, and the faults
// of the others.
func (report *testReport) check(ctx context.Context, s *simulation, c circumstances, objects, old []*manifest.Document) ([]*objectResult, error) {
	server := newAPIServer(c, s.policy, slices.Concat(s.policy.Others, old, objects), old)
	var errs []error
	for _, d := range old {
		_, err := d.Check()
		errs = append(errs, err)
	}
	var results []*objectResult
	var schemas manifest.Schemas
	paired := len(old) == 0
	for _, d := range objects {
		if ctx.Err() != nil {
			break
		}
		if isSuite(d) {
			report.warn(d.Errorf("%s is not run: pass it with --suite", d.Title()))
			continue
		}
		unknown, err := d.Check()
		report.warn(unknown...)
		if err == nil && d.IsPolicy() {
			_, err = schemas.Admit(ctx, d, server.namespaceOf(d))
			if s.policy.Source(d.Object.GetKind(), d.Object.GetNamespace(), d.Object.GetName()) == nil {
				report.warn(d.Errorf("%s is checked as an object; pass it with --policy to put it in force", d.Title()))
			}
		}
		if err != nil {
			errs = append(errs, err)
			continue
		}
		r, err := server.review(d)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		paired = paired || server.old[server.key(d)] != nil
		result := newObjectResult(d, r, s.admit(ctx, r))
		result.explain(ctx, s, r)
		if resource := server.resources.For(d.Object.GroupVersionKind()); resource.Guessed && s.namesGroup(resource.Group) {
			report.warn(d.At("kind").Errorf("no rule names %s, the resource assumed for kind %s; if it has another name, pass its CRD",
				resource.GroupResource(), d.Object.GetKind()))
		}
		results = append(results, result)
	}
	if !paired && len(results) > 0 {
		errs = append(errs, old[0].Errorf("no old object has the kind, namespace and name of a new one, so no update was checked"))
	}
	return results, errors.Join(errs...)
}

// namesGroup says whether some rule is meant for the group's resources by name.
func (s *simulation) namesGroup(group string) bool {
	for _, rule := range s.policy.Rules() {
		if slices.Contains(rule.APIGroups, group) && !slices.Contains(rule.Resources, "*") && !slices.Contains(rule.Resources, "*/*") {
			return true
		}
	}
	return false
}
