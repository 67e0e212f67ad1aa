package otelenv

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"
)

// samplerFromEnv reads OTEL_TRACES_SAMPLER. The SDK reads it too, but keeps the result
// where the rate limit cannot wrap it, and answers a typo by sampling everything.
func samplerFromEnv(follow bool) (sdktrace.Sampler, error) {
	name := strings.ToLower(env("OTEL_TRACES_SAMPLER"))
	switch {
	case name == "" && follow:
		name = "parentbased_always_off"
	case name == "":
		name = "parentbased_always_on"
	}
	root, parentBased := strings.CutPrefix(name, "parentbased_")
	var sampler sdktrace.Sampler
	switch root {
	case "always_on":
		sampler = sdktrace.AlwaysSample()
	case "always_off":
		sampler = sdktrace.NeverSample()
	case "traceidratio":
		ratio := 1.0
		if arg := env("OTEL_TRACES_SAMPLER_ARG"); arg != "" {
			var err error
			if ratio, err = strconv.ParseFloat(arg, 64); err != nil || math.IsNaN(ratio) || ratio < 0 || ratio > 1 {
				return nil, fmt.Errorf("OTEL_TRACES_SAMPLER_ARG: %q is not a ratio: use a number from 0 to 1", arg)
			}
		}
		sampler = sdktrace.TraceIDRatioBased(ratio)
	default:
		return nil, fmt.Errorf("OTEL_TRACES_SAMPLER: %q is not supported: use always_on, always_off or traceidratio, with or without the prefix parentbased_", name)
	}
	if parentBased {
		sampler = sdktrace.ParentBased(sampler)
	}
	return sampler, nil
}

// rateLimit caps another sampler. An API server with tracing off forwards a client's own
// traceparent, so both the sampled flag and the trace id are the client's to choose.
// Traces that arrive and traces that start here each have the full allowance, so that
// such a client cannot crowd out everyone else's.
type rateLimit struct {
	next             sdktrace.Sampler
	arrived, started *rate.Limiter
}

func newRateLimit(next sdktrace.Sampler, perSecond float64) rateLimit {
	burst := int(math.Ceil(min(perSecond, math.MaxInt32)))
	return rateLimit{next, rate.NewLimiter(rate.Limit(perSecond), burst), rate.NewLimiter(rate.Limit(perSecond), burst)}
}

func (s rateLimit) ShouldSample(p sdktrace.SamplingParameters) sdktrace.SamplingResult {
	result := s.next.ShouldSample(p)
	if result.Decision != sdktrace.RecordAndSample {
		return result
	}
	var keep bool
	switch parent := trace.SpanContextFromContext(p.ParentContext); {
	case !parent.IsValid():
		keep = s.started.Allow()
	case parent.IsRemote():
		keep = s.arrived.Allow()
	default: // A trace is kept or dropped whole, even under a sampler that ignores parents.
		keep = parent.IsSampled()
	}
	if !keep {
		result.Decision = sdktrace.Drop
	}
	return result
}

func (s rateLimit) Description() string {
	return fmt.Sprintf("RateLimit{%g,%s}", s.started.Limit(), s.next.Description())
}
