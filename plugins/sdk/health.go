package sdk

import (
	"context"

	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"

	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// healthServer is standard gRPC health that also waits for certificates, and
// whose watches do not hold up a graceful stop.
type healthServer struct {
	*health.Server
	certs      *certificates
	watches    context.Context
	endWatches context.CancelFunc
}

func newHealth(certs *certificates) *healthServer {
	h := &healthServer{Server: health.NewServer(), certs: certs}
	h.watches, h.endWatches = context.WithCancel(context.Background())
	h.SetServingStatus(pluginv1.PluginService_ServiceDesc.ServiceName, healthv1.HealthCheckResponse_SERVING)
	return h
}

func (h *healthServer) Check(ctx context.Context, req *healthv1.HealthCheckRequest) (*healthv1.HealthCheckResponse, error) {
	if h.certs != nil {
		if config, _ := h.certs.current(); config == nil {
			return &healthv1.HealthCheckResponse{Status: healthv1.HealthCheckResponse_NOT_SERVING}, nil
		}
	}
	return h.Server.Check(ctx, req)
}

func (h *healthServer) Watch(req *healthv1.HealthCheckRequest, stream healthv1.Health_WatchServer) error {
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	defer context.AfterFunc(h.watches, cancel)()
	return h.Server.Watch(req, watchStream{stream, ctx})
}

type watchStream struct {
	healthv1.Health_WatchServer
	ctx context.Context
}

func (w watchStream) Context() context.Context { return w.ctx }
