package session

import (
	"sync"
	"time"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/proto"

	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

// Link carries frames over a WebSocket, for either end. A silent or stuck
// other end makes its methods fail after tunnelv1.Silence.
type Link struct {
	socket  *websocket.Conn
	writing sync.Mutex
}

// NewLink returns a Link that accepts frames of up to limit bytes.
func NewLink(socket *websocket.Conn, limit int64) *Link {
	socket.SetReadLimit(limit)
	return &Link{socket: socket}
}

// Send writes a frame. Any goroutine may call it.
func (l *Link) Send(frame proto.Message) error {
	data, err := proto.Marshal(frame)
	if err != nil {
		return err
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	if err := l.socket.SetWriteDeadline(time.Now().Add(tunnelv1.Silence)); err != nil {
		return err
	}
	return l.socket.WriteMessage(websocket.BinaryMessage, data)
}

// Receive reads the next frame. Only one goroutine may call it.
func (l *Link) Receive(frame proto.Message) error {
	if err := l.socket.SetReadDeadline(time.Now().Add(tunnelv1.Silence)); err != nil {
		return err
	}
	_, data, err := l.socket.ReadMessage()
	if err != nil {
		return err
	}
	return proto.Unmarshal(data, frame)
}

// Close hangs up, which ends any Send or Receive under way.
func (l *Link) Close() { _ = l.socket.Close() }
