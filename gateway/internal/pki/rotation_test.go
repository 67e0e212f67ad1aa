package pki

import (
	"bytes"
	"crypto/x509"
	"errors"
	"strings"
	"testing"
	"time"
)

const day = 24 * time.Hour

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func at(days float64) time.Time { return epoch.Add(time.Duration(days * float64(day))) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func testAuthority() authority { return authority{signer: must(newCA("test", epoch, 100*day))} }

func TestScheduleTakesEachStepOnTime(t *testing.T) {
	signer := validity{at(0), at(100)}
	next := &validity{at(50), at(150)}
	for _, c := range []struct {
		name     string
		lifetime time.Duration
		progress progress
		now      time.Time
		want     step
	}{
		{"a young CA is left alone", 100 * day, progress{signer: signer}, at(49.9), stepNone},
		{"half way the next is introduced", 100 * day, progress{signer: signer}, at(50), stepIntroduce},
		{"it waits until it is published", 100 * day, progress{signer, next, time.Time{}}, at(74), stepConfirm},
		{"it then settles", 100 * day, progress{signer, next, at(51)}, at(51.9), stepNone},
		{"and then signs", 100 * day, progress{signer, next, at(51)}, at(52), stepPromote},
		{"a holdout cannot delay it for ever", 100 * day, progress{signer, next, time.Time{}}, at(75), stepPromote},
		{"a late start still overlaps", 100 * day, progress{signer, &validity{at(98), at(198)}, time.Time{}}, at(98.5), stepConfirm},
		{"a late start ends before expiry", 100 * day, progress{signer, &validity{at(98), at(198)}, time.Time{}}, at(99), stepPromote},
		{"a shorter setting rotates sooner", 10 * day, progress{signer: signer}, at(5), stepIntroduce},
		{"a longer setting does not outrun the CA", 1000 * day, progress{signer: signer}, at(50), stepIntroduce},
		{"an expired next CA is never promoted", 10 * day, progress{signer, &validity{at(5), at(15)}, at(5)}, at(20), stepIntroduce},
	} {
		if got := (schedule{c.lifetime}).step(c.progress, c.now); got != c.want {
			t.Errorf("%s: step %d, want %d", c.name, got, c.want)
		}
	}
}

// Each end may hold what was current up to lag ago, as after a kubelet's delay.
func TestAnyRecentLeafVerifiesAgainstAnyRecentBundle(t *testing.T) {
	for _, c := range []struct {
		name                string
		lifetime, tick, lag time.Duration
		published           bool
	}{
		{"the default lifetime", DefaultLifetime, 12 * time.Hour, 12 * time.Hour, true},
		{"with a holdout", DefaultLifetime, 12 * time.Hour, 12 * time.Hour, false},
		{"twenty seconds", 20 * time.Second, 250 * time.Millisecond, 2 * time.Second, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			type moment struct {
				leaf  *pair
				roots *x509.CertPool
			}
			s := schedule{c.lifetime}
			stored := &state{serving: testAuthority(), plugins: authority{signer: must(newCA("test", epoch, c.lifetime))}}
			var leaf *pair
			var past []moment
			signers := map[string]bool{}
			for now := epoch; now.Before(epoch.Add(2 * c.lifetime)); now = now.Add(c.tick) {
				a, changed, err := stored.plugins.advance("test", s, now, func(*pair) bool { return c.published })
				if err != nil {
					t.Fatal(err)
				}
				if changed {
					stored.plugins = a
					stored = must(decodeState(must(stored.encode())))
				}
				leaf = must(keepOrRenew(leaf, a.signer, pluginServer("games"), now, s))
				signers[string(a.signer.certPEM)] = true
				if left := leaf.Leaf.NotAfter.Sub(now); left < c.lifetime/6 || len(a.trusted()) > 3 {
					t.Fatalf("after %s the leaf has %s left, and %d CAs are trusted", now.Sub(epoch), left, len(a.trusted()))
				}
				past = append(past, moment{leaf, newCredentials(leaf, a.trusted(), now).roots})
				oldest, newest := past[max(0, len(past)-1-int(c.lag/c.tick))], past[len(past)-1]
				for _, m := range []moment{{oldest.leaf, newest.roots}, {newest.leaf, oldest.roots}} {
					if _, err := m.leaf.Leaf.Verify(x509.VerifyOptions{Roots: m.roots, CurrentTime: now, DNSName: "checks.games.svc"}); err != nil {
						t.Fatalf("after %s: %v", now.Sub(epoch), err)
					}
				}
			}
			if len(signers) < 4 {
				t.Errorf("%d CAs signed in two lifetimes, want at least 4", len(signers))
			}
		})
	}
}

func TestAnExpiredSignerGivesWay(t *testing.T) {
	s, a := schedule{100 * day}, testAuthority()
	a.next = must(newCA("test", at(50), 100*day))
	if _, changed, _ := a.revive("test", s, at(99)); changed {
		t.Error("a live signer was replaced")
	}
	if got, _, _ := a.revive("test", s, at(101)); got.signer != a.next {
		t.Error("the next CA, which is already trusted, did not take over")
	}
	if got, _, _ := a.revive("test", s, at(200)); !got.signer.Leaf.NotAfter.Equal(at(300)) {
		t.Errorf("the new signer ends at %s", got.signer.Leaf.NotAfter)
	}
}

func TestNothingInATeamsSecretIsTrusted(t *testing.T) {
	s, a, id := schedule{100 * day}, testAuthority(), pluginServer("games")
	issue := func(a authority, id identity) map[string][]byte {
		data, _, err := leafData(nil, id, a, epoch, s)
		return must(data, err)
	}
	with := func(key string, value []byte) map[string][]byte {
		data := issue(a, id)
		data[key] = value
		return data
	}
	good := issue(a, id)
	if _, differs, _ := leafData(good, id, a, at(24), s); differs {
		t.Error("a good Secret would be rewritten")
	}
	if _, differs, _ := leafData(good, id, a, at(26), s); !differs {
		t.Error("a leaf past half of its life was not renewed")
	}
	for name, has := range map[string]map[string][]byte{
		"another namespace's leaf": issue(a, pluginServer("payments")),
		"a client certificate":     issue(a, gatewayClient()),
		"a leaf from its own CA":   issue(testAuthority(), id),
		"a key that does not fit":  with("tls.key", good["tls.key"]),
		"no certificate":           with("tls.crt", []byte("junk")),
		"another CA":               with("ca.crt", testAuthority().bundle()),
		"a longer chain":           {"tls.crt": append(bytes.Clone(good["tls.crt"]), testAuthority().bundle()...), "tls.key": good["tls.key"], "ca.crt": a.bundle()},
	} {
		want, differs, err := leafData(has, id, a, epoch, s)
		leaf := must(parsePair(must(want, err)["tls.crt"], want["tls.key"]))
		if !differs || !leaf.signedBy(a.signer) || len(leaf.Certificate.Certificate) != 1 ||
			leaf.Leaf.VerifyHostname("checks.games.svc") != nil || !bytes.Equal(want["ca.crt"], a.bundle()) {
			t.Errorf("%s was not put right", name)
		}
	}
}

func TestADamagedStoreIsRefusedWithoutQuotingIt(t *testing.T) {
	a := testAuthority()
	good := string(must((&state{serving: a, plugins: testAuthority()}).encode()))
	leaf := must(newLeaf(a.signer, gatewayClient(), epoch, schedule{day}))
	keyLine := strings.Split(string(a.signer.keyPEM), "\n")[1]
	for name, data := range map[string]string{
		"empty":           "",
		"cut short":       good[:len(good)/2],
		"no version":      strings.Replace(good, `"version":1`, `"v":1`, 1),
		"no CAs":          `{"version":1}`,
		"a damaged key":   strings.Replace(good, keyLine, keyLine[:60]+"AAA", 1),
		"a leaf for a CA": string(must((&state{serving: a, plugins: authority{signer: leaf}}).encode())),
	} {
		if _, err := decodeState([]byte(data)); err == nil || errors.Is(err, errNewerFormat) || strings.Contains(err.Error(), keyLine[:40]) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := decodeState([]byte(`{"version":2,"serving":[]}`)); !errors.Is(err, errNewerFormat) {
		t.Errorf("a newer format would be overwritten: %v", err)
	}
}

// BenchmarkUnchangedSecret is what each namespace costs the leader at a tick.
func BenchmarkUnchangedSecret(b *testing.B) {
	s, a, id := schedule{100 * day}, testAuthority(), pluginServer("games")
	data, _, _ := leafData(nil, id, a, epoch, s)
	b.ReportAllocs()
	for b.Loop() {
		if _, differs, _ := leafData(data, id, a, epoch, s); differs {
			b.Fatal("it changed")
		}
	}
}
