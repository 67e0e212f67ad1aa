package acceptance

import "github.com/usher-gateway/usher/gateway/api/v1alpha1"

// Answer is what a backend has said about a check and its parameters. The zero
// value is Waiting.
type Answer struct {
	Result Result
	// Message names the faults, with ParamsBad.
	Message string
}

// Result is the kind of an Answer.
type Result uint8

const (
	// Waiting means that the first attempt to ask has not ended.
	Waiting Result = iota
	// NoReply means that the backend could not be asked.
	NoReply
	// ParamsGood means that the backend accepts them, or does not check parameters.
	ParamsGood
	// ParamsBad means that the backend refuses them.
	ParamsBad
)

// Replied says whether the answer came from the backend.
func (a Answer) Replied() bool { return a.Result == ParamsGood || a.Result == ParamsBad }

// recordedAnswer returns what status holds about this very spec's parameters.
func (r *Registration) recordedAnswer() (Answer, bool) {
	switch recorded := r.Status.ParamsAnswer; {
	case recorded == nil || r.Status.ObservedGeneration != r.Generation:
		return Answer{}, false
	case recorded.Result == v1alpha1.ParamsRefused:
		return Answer{ParamsBad, recorded.Message}, true
	default:
		return Answer{Result: NoReply}, true
	}
}
