package server

import (
	"context"
	"log/slog"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	controllerlog "sigs.k8s.io/controller-runtime/pkg/log"
)

// RouteLibraryLogs points the libraries' process-wide loggers at ours. Their
// own verbose levels stay off, because those print the bodies of Secrets.
func RouteLibraryLogs(log *slog.Logger) {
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
