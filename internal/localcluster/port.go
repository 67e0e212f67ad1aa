package localcluster

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
)

// Ports come from below every system's ephemeral range, so that no outgoing
// connection takes one while its server starts or restarts.
const firstPort, portCount = 20000, 10000

// Port is a free TCP port on loopback, kept for one user until Release.
type Port struct {
	// Address is 127.0.0.1:PORT.
	Address string
	// Number is the port alone.
	Number int

	claim net.PacketConn
}

// ReservePort finds a port for a child process to listen on. It holds the UDP
// port of the same number as its claim, which other runs of this package see
// and which the kernel frees if this one dies.
func ReservePort() (*Port, error) {
	start := rand.IntN(portCount) //nolint:gosec // It only spreads concurrent runs.
	for i := range portCount {
		number := firstPort + (start+i)%portCount
		address := net.JoinHostPort("127.0.0.1", strconv.Itoa(number))
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		if probe, err := net.Listen("tcp", address); err == nil && probe.Close() == nil {
			return &Port{Address: address, Number: number, claim: claim}, nil
		}
		_ = claim.Close()
	}
	return nil, errors.New("cannot listen on any port of 127.0.0.1 from 20000 to 29999: is the loopback interface up?")
}

// Release lets others reserve the port.
func (p *Port) Release() { _ = p.claim.Close() }
