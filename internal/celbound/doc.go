// Package celbound bounds the time and memory that a team's CEL can take, where
// CEL's own cost limit does not: while it compiles, and within a single call.
// Neither can be interrupted. It is pure, and imports only CEL, as
// k8s.io/apiserver sets it up.
package celbound
