//go:build !linux

package localcluster

import "syscall"

// With no parent-death signal, children stay in the terminal's process group,
// so that closing the terminal still ends them.
func childAttributes() *syscall.SysProcAttr { return nil }
