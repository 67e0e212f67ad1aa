package webhook

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// Limits on a connection. Each is above anything that an API server does.
const (
	MaxHeaderBytes    = 64 << 10
	ReadHeaderTimeout = 10 * time.Second
	// RequestTimeout bounds reading a request, and answering it.
	RequestTimeout = maxTimeout + 5*time.Second
	// IdleTimeout is above the API server's own 90 seconds, so that it closes an
	// idle connection first and never sends a review into one that we closed.
	IdleTimeout = 120 * time.Second

	maxStreams = 1000
)

// NewServer returns the HTTPS server for a handler from New, for HTTP/1.1 and
// HTTP/2. Start it with ServeTLS(listener, "", ""). With clientCerts it asks
// callers for a certificate, which Options.ClientCAs needs.
func NewServer(handler http.Handler, getCertificate func(*tls.ClientHelloInfo) (*tls.Certificate, error), clientCerts bool, logger *slog.Logger) *http.Server {
	config := &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: getCertificate}
	if clientCerts {
		// The routes verify it, since the relay's callers have none, or the one
		// that the API server's proxy shows.
		config.ClientAuth = tls.RequestClientCert
	}
	return &http.Server{
		Handler:           handler,
		TLSConfig:         config,
		MaxHeaderBytes:    MaxHeaderBytes,
		ReadHeaderTimeout: ReadHeaderTimeout,
		ReadTimeout:       RequestTimeout,
		WriteTimeout:      RequestTimeout,
		IdleTimeout:       IdleTimeout,
		HTTP2:             &http.HTTP2Config{MaxConcurrentStreams: maxStreams, MaxReceiveBufferPerConnection: 4<<20 - 1, MaxReceiveBufferPerStream: 512 << 10},
		// A failed handshake is how a wrong CA bundle shows, but also how every
		// TCP health check does.
		ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
		ConnContext: func(ctx context.Context, _ net.Conn) context.Context {
			return context.WithValue(ctx, peerKey{}, &peer{})
		},
	}
}
