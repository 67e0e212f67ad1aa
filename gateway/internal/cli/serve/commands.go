// Package serve runs the gateway and its emergency switch. It is where all of
// the gateway's packages are wired together.
package serve

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	controllerlog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/usher-gateway/usher/gateway/internal/cli/command"
)

// Commands returns this package's commands.
func Commands() []*cobra.Command { return []*cobra.Command{serveCommand(), breakGlassCommand()} }

func serveCommand() *cobra.Command {
	opts := DefaultOptions()
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long: `Run the gateway. It watches Usher's resources, keeps its own certificates and
webhook entries, and answers the API server's admission reviews.

Logs are JSON lines on stderr, and the decision log is JSON lines on stdout. The
standard OTEL_* variables configure traces and metrics.`,
		Example: `  # Outside a cluster whose API server runs on this machine
  usher-plugins serve --listen 127.0.0.1:9000 --plaintext &
  usher serve --kubeconfig admin.conf --listen 127.0.0.1:8443 --external-url https://127.0.0.1:8443 \
    --stock-backend 127.0.0.1:9000 --stock-plaintext`,
		Args: cobra.NoArgs,
	}
	kube := command.BindKube(cmd)
	opts.bind(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if err := opts.validate(); err != nil {
			return err
		}
		if opts.Kube, err = kube.Config(); err != nil {
			return err
		}
		// A log reader that goes away must not take the gateway with it.
		signal.Ignore(syscall.SIGPIPE)
		if os.Getenv("GOGC") == "" {
			go paceCollector(cmd.Context())
		}
		opts.Stdout, opts.Stderr, opts.Logging = cmd.OutOrStdout(), cmd.ErrOrStderr(), routeLibraryLogs
		return Run(cmd.Context(), opts)
	}
	return cmd
}

// routeLibraryLogs points the libraries' process-wide loggers at ours. Their
// own verbose levels stay off, because those print the bodies of Secrets.
func routeLibraryLogs(log *slog.Logger) {
	libraries := logr.FromSlogHandler(fromInfo{log.Handler()})
	klog.SetLoggerWithOptions(libraries, klog.ContextualLogger(true))
	controllerlog.SetLogger(libraries)
	slog.SetDefault(log)
}

type fromInfo struct{ slog.Handler }

func (h fromInfo) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelInfo && h.Handler.Enabled(ctx, level)
}

func (h fromInfo) WithAttrs(attrs []slog.Attr) slog.Handler {
	return fromInfo{h.Handler.WithAttrs(attrs)}
}

func (h fromInfo) WithGroup(name string) slog.Handler { return fromInfo{h.Handler.WithGroup(name)} }
