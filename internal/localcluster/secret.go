package localcluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// MountSecret does a kubelet's job: it waits for a Secret, writes it into dir,
// and keeps dir in step until stop is called.
func MountSecret(ctx context.Context, c client.Reader, name client.ObjectKey, dir string) (stop func(), err error) {
	var mounted map[string][]byte
	refresh := func(ctx context.Context) error {
		var secret corev1.Secret
		if err := c.Get(ctx, name, &secret); err != nil {
			return err
		}
		if mounted != nil && maps.EqualFunc(mounted, secret.Data, bytes.Equal) {
			return nil
		}
		if err := project(dir, secret.Data); err != nil {
			return err
		}
		mounted = secret.Data
		return nil
	}

	var last error
	err = wait.PollUntilContextTimeout(ctx, pollInterval, time.Minute, true, func(ctx context.Context) (bool, error) {
		last = refresh(ctx)
		return last == nil, nil
	})
	if err != nil {
		return nil, fmt.Errorf("waiting for the Secret %s: %w", name, errors.Join(err, last))
	}

	background, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	go func() {
		defer close(done)
		// As on a node, the files stay as they are while the Secret cannot be read.
		wait.UntilWithContext(background, func(ctx context.Context) { _ = refresh(ctx) }, 250*time.Millisecond)
	}()
	return func() { cancel(); <-done }, nil
}

// project changes all files at once, by moving the one link that they go through.
func project(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	version, err := os.MkdirTemp(dir, "..version-")
	if err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(version, name), content, 0o600); err != nil {
			return err
		}
		if err := os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	if err := os.Symlink(filepath.Base(version), version+".link"); err != nil {
		return err
	}
	return os.Rename(version+".link", filepath.Join(dir, "..data"))
}
