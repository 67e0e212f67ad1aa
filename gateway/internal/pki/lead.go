package pki

import (
	"bytes"
	"context"
	"slices"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/usher-gateway/usher/gateway/internal/wake"
)

// Lead rotates the CAs and keeps the plugins' Secrets, until ctx ends. The
// leader runs it beside Start, and may run it again after losing the lead.
func (m *Manager) Lead(ctx context.Context) error {
	if !m.usesOwnCA() {
		<-ctx.Done()
		return nil
	}
	var wg sync.WaitGroup
	defer wg.Wait()
	pluginsTrust := func(*pair) bool { return true }
	if m.plugins.supplied == nil {
		d := newDistributor(m, m.pluginDelivery())
		pluginsTrust = d.everywhere
		wg.Go(func() { d.run(ctx) })
		wg.Go(func() { newDistributor(m, m.auditDelivery()).run(ctx) })
	}
	entriesTrust := func(ca *pair) bool { return m.serving.supplied != nil || m.entriesTrust(ctx, ca) }
	rotate := func(s state) (state, bool, error) {
		s, revived, err := m.revive(s)
		if err != nil || revived {
			return s, revived, err
		}
		serving, servingMoved, err := s.serving.advance(purposeServing, m.schedule, m.opts.Now(), entriesTrust)
		if err != nil {
			return s, false, err
		}
		plugins, pluginsMoved, err := s.plugins.advance(purposePlugins, m.schedule, m.opts.Now(), pluginsTrust)
		s.serving, s.plugins = serving, plugins
		return s, servingMoved || pluginsMoved, err
	}

	faults := faultLog{log: m.log, message: "cannot rotate the CAs; retrying"}
	for wake.Pause(ctx, m.schedule.tick()) {
		if s := m.state.Load(); s != nil && (m.due(s.serving) || m.due(s.plugins)) {
			faults.report(ctx, m.sync(ctx, rotate))
		}
	}
	return nil
}

// due spares the API server a read at each tick.
func (m *Manager) due(a authority) bool {
	now := m.opts.Now()
	return m.schedule.step(a.progress(), now) != stepNone || len(a.retired) > 0 && now.After(a.retired[0].NotAfter)
}

// entriesTrust says whether every webhook entry, as stored, has ca in its bundle.
func (m *Manager) entriesTrust(ctx context.Context, ca *pair) bool {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout/2)
	defer cancel()
	stored, _, err := m.client.AllEntries(ctx)
	return err == nil && !slices.ContainsFunc(stored, func(entry admissionv1.MutatingWebhook) bool {
		return !bytes.Contains(entry.ClientConfig.CABundle, ca.certPEM)
	})
}
