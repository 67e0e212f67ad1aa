package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/cli/command"
	"github.com/usher-gateway/usher/gateway/internal/manifest"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

// answerTimeout is above the time for which a replica waits for Audit-mode calls.
const answerTimeout = 40 * time.Second

type explainOptions struct {
	cluster               *clusterFlags
	output                *command.Output
	files                 []string
	registrationNamespace string
	delete, serverSide    bool
}

func newExplain() *cobra.Command {
	var o explainOptions
	cmd := &cobra.Command{
		Use:   "explain -f FILE",
		Short: "Say which validators fire for an object in the live cluster, and why",
		Long: `Make the request that kubectl apply would make, as a dry run, and say for each
validator and mutator whether it fired, why not, its result and its time. It also
says when the API server never called the gateway. Nothing is changed.

A team sees its own validators, and the platform's in the team's namespaces.

Exit status: 0 allowed, 1 denied, 2 could not decide.`,
		Example: `  # Why does my validator not fire for this update?
  usher explain -f gameserver.yaml

  # As a team's member, also for objects outside the team's scope
  usher explain -f gameserver.yaml --registration-namespace games-policy

  # What would a deletion meet?
  usher explain -f gameserver.yaml --delete

  # A whole chart
  helm template shop ./chart | usher explain -n shop -f - -o json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.cluster = bindCluster(cmd, "the namespace of objects that name none").withGatewayNamespace(cmd)
	o.output = command.BindOutput(cmd, "text", "json")
	cmd.Flags().StringArrayVarP(&o.files, "filename", "f", nil, "file or folder of manifests, or - for standard input")
	cmd.Flags().StringVar(&o.registrationNamespace, "registration-namespace", "", "where your team's Validators live (default: the first of the platform's, the object's and the context's namespace that lets you in)")
	cmd.Flags().BoolVar(&o.delete, "delete", false, "explain kubectl delete instead")
	cmd.Flags().BoolVar(&o.serverSide, "server-side", false, "explain kubectl apply --server-side instead")
	cmd.MarkFlagsMutuallyExclusive("delete", "server-side")
	// It fails only for a flag that does not exist.
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json")
	return cmd
}

func (o *explainOptions) run(cmd *cobra.Command) error {
	if len(o.files) == 0 {
		return errors.New("name the object to explain, as in: usher explain -f pod.yaml")
	}
	docs, err := manifest.Read(o.files, cmd.InOrStdin())
	if err != nil {
		return err
	}
	if len(docs) == 0 {
		return errors.New("the input holds no object")
	}
	c, err := o.cluster.open()
	if err != nil {
		return err
	}
	runner, err := newDryRunner(c)
	if err != nil {
		return err
	}
	runner.delete, runner.serverSide = o.delete, o.serverSide
	e := &explainer{cluster: c, registrationNamespace: o.registrationNamespace}
	defer e.close()

	report := explainReport{APIVersion: v1alpha1.GroupVersion.String(), Kind: "ExplainReport"}
	var exit command.Exit
	for i, doc := range docs {
		object := objectReport{Position: doc.Position, Kind: doc.Object.GetKind(), Name: doc.Object.GetName(), Decision: undecided, Validators: []rowReport{}}
		w, err := runner.prepare(cmd.Context(), doc)
		if err != nil {
			object.Message = err.Error()
		} else if err := e.explain(cmd.Context(), w, &object); err != nil {
			return err
		}
		exit = max(exit, object.exit())
		report.Objects = append(report.Objects, object)
		if o.output.Format == "text" {
			if _, err := io.WriteString(cmd.OutOrStdout(), object.text(i > 0)); err != nil {
				return err
			}
		}
	}
	if o.output.Format == "json" {
		if err := writeJSON(cmd.OutOrStdout(), report, true); err != nil {
			return err
		}
	}
	if exit != 0 {
		return exit
	}
	return nil
}

// explainer tries writes while it listens at every replica.
type explainer struct {
	cluster               *cluster
	registrationNamespace string

	fleet *fleet
	// chosenFor is the object's namespace at the time that the fleet was opened.
	chosenFor string
	answers   chan answer
}

type answer struct {
	from *replica
	*tunnelv1.Explanation
}

func (e *explainer) close() {
	if e.fleet != nil {
		e.fleet.close()
		e.fleet = nil
	}
}

// listen opens a session that can see requests in namespace.
func (e *explainer) listen(ctx context.Context, namespace string) (err error) {
	c := e.cluster
	// Only a session that was opened in an object's own namespace, or in the
	// context's, may be limited to it.
	if e.fleet != nil && (namespace == e.chosenFor || e.registrationNamespace != "") {
		return nil
	}
	e.close()
	namespaces := []string{e.registrationNamespace}
	if e.registrationNamespace == "" {
		namespaces = distinct(append(c.platformNamespaces(ctx), namespace, c.namespace)...)
	}
	answers := make(chan answer, 1024)
	e.answers, e.chosenFor = answers, namespace
	e.fleet, err = c.connect(ctx, request{purpose: v1alpha1.PurposeExplain}, namespaces, func(from *replica, frame *tunnelv1.GatewayFrame) {
		if explanation := frame.GetExplanation(); explanation != nil {
			select {
			case answers <- answer{from, explanation}:
			default:
			}
		}
	})
	if isRefused(err) && e.registrationNamespace == "" {
		return fmt.Errorf("%w\nPass --registration-namespace with the namespace of your team's Validators", err)
	}
	return err
}

func (e *explainer) explain(ctx context.Context, w *write, report *objectReport) error {
	if err := e.listen(ctx, w.namespace); err != nil {
		return err
	}
	// A dry run is safe to repeat, if a replica that nobody listened at may have had it.
	for tries := 1; ; tries++ {
		before := e.fleet.await(e.cluster.wait, func(c coverage) bool { return len(c.connected) > 0 })
		a := &attempt{}
		for _, r := range before.connected {
			a.marks = distinct(append(a.marks, r.mark)...)
		}
		sendErr := w.send(context.WithValue(ctx, attemptKey{}, a))
		answers := e.ask(before.connected, w.question)
		if cause := context.Cause(e.fleet.ctx); cause != nil {
			return cause
		}
		after := e.fleet.coverage()
		heardAll := before.complete() && after.complete() && len(answers) == len(before.connected) && len(answers) == len(after.connected)
		if len(answers) > 0 {
			report.fill(w, sendErr, a.warnings, answers, heardAll)
			if !report.unsure {
				return nil
			}
		}
		if tries == 3 {
			if len(answers) == 0 {
				return errors.New(after.gap())
			}
			report.Notes = append(report.Notes, fmt.Sprintf("Only %s answered; %s.", after, after.gap()))
			return nil
		}
		e.fleet.await(time.Second, coverage.complete)
	}
}

// ask returns the answers of those replicas that give one.
func (e *explainer) ask(replicas []*replica, question *tunnelv1.Question) (answers []*tunnelv1.Explanation) {
	ctx, cancel := context.WithTimeout(e.fleet.ctx, answerTimeout)
	defer cancel()
	frame := &tunnelv1.CommandFrame{Kind: &tunnelv1.CommandFrame_Question{Question: question}}
	for _, r := range replicas {
		for waiting := r.link.Send(frame) == nil; waiting; {
			select {
			case a := <-e.answers:
				if a.from == r {
					answers, waiting = append(answers, a.Explanation), false
				}
			case <-r.gone:
				waiting = false
			case <-ctx.Done():
				// Its late answer must not pass for that to the next question.
				r.link.Close()
				waiting = false
			}
		}
	}
	return answers
}
