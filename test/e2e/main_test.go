// Package e2e tests Usher through a real API server, with the real binaries.
// Each file covers one topic, and starts its clusters through test/harness.
package e2e

import (
	"os"
	"testing"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

func TestMain(m *testing.M) {
	// With no logger, controller-runtime prints a stack trace after 30 seconds.
	ctrllog.SetLogger(logr.Discard())
	os.Exit(m.Run())
}
