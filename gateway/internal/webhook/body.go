package webhook

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"sync"

	"github.com/usher-gateway/usher/gateway/internal/review"
)

const (
	// MaxBodyBytes is the largest review. An update holds two objects of up to
	// 3 MiB, and the API server writes a character such as < as six bytes. A
	// lower limit would let a padded object past every fail-open validator.
	MaxBodyBytes = 40 << 20
	// headBytes is how much of a body is read before the Budget is asked for room.
	// Nearly every review fits. Of a larger one, it is enough to learn the namespace.
	headBytes = 32 << 10

	jsonType = "application/json"
)

var heads = sync.Pool{New: func() any { return new([headBytes]byte) }}

// body reads a review in two steps, so that a large one is held only once
// there is room for it.
type body struct {
	reader io.Reader
	buffer *[headBytes]byte
	read   int
	// size is the body's length, or the limit while the length is not known.
	size int64
	// declared says that the request gave its length, and complete that the head was all.
	declared, complete bool
}

func openBody(w http.ResponseWriter, request *http.Request) (*body, *rejection) {
	if header := request.Header.Get("Content-Type"); header != jsonType {
		if mediaType, _, _ := mime.ParseMediaType(header); mediaType != jsonType {
			return nil, &rejection{http.StatusUnsupportedMediaType, RejectedContentType, fmt.Sprintf("the content type is %.64q; send %s", header, jsonType)}
		}
	}
	if request.ContentLength > MaxBodyBytes {
		return nil, tooLarge()
	}
	b := &body{reader: http.MaxBytesReader(w, request.Body, MaxBodyBytes), size: request.ContentLength, declared: request.ContentLength >= 0}
	if !b.declared {
		b.size = MaxBodyBytes
	}
	b.buffer, _ = heads.Get().(*[headBytes]byte)
	return b, nil
}

// head returns the review if the body is small, and otherwise what its first bytes tell.
func (b *body) head() (*review.Review, *rejection) {
	var err error
	for b.read < headBytes && err == nil {
		var n int
		n, err = b.reader.Read(b.buffer[b.read:])
		b.read += n
	}
	switch {
	case err == nil:
		return review.Head(b.buffer[:]), nil
	case !errors.Is(err, io.EOF):
		return nil, unreadable(err)
	}
	b.size, b.complete = int64(b.read), true
	return decode(b.buffer[:b.read])
}

// rest reads what head left, and returns the whole review.
func (b *body) rest() (*review.Review, *rejection) {
	whole := bytes.NewBuffer(nil)
	if b.declared {
		whole.Grow(int(b.size) + bytes.MinRead)
	}
	whole.Write(b.buffer[:b.read])
	if _, err := whole.ReadFrom(b.reader); err != nil {
		return nil, unreadable(err)
	}
	return decode(whole.Bytes())
}

func (b *body) discard() { _, _ = io.Copy(io.Discard, b.reader) }

// close gives the buffer back. It may be called twice.
func (b *body) close() {
	if b.buffer != nil {
		heads.Put(b.buffer)
		b.buffer = nil
	}
}

func decode(data []byte) (*review.Review, *rejection) {
	r, err := review.Decode(data)
	if err != nil {
		return nil, &rejection{http.StatusBadRequest, RejectedMalformed, err.Error()}
	}
	return r, nil
}

func unreadable(err error) *rejection {
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return tooLarge()
	}
	return &rejection{http.StatusBadRequest, RejectedMalformed, "the body could not be read: " + err.Error()}
}

func tooLarge() *rejection {
	return &rejection{http.StatusRequestEntityTooLarge, RejectedTooLarge, fmt.Sprintf("the body is above the limit of %d MiB", MaxBodyBytes>>20)}
}
