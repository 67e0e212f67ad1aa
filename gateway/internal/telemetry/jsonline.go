package telemetry

import (
	"strconv"
	"time"
	"unicode/utf8"
)

// maxText bounds one string of a line, in bytes, so that no request can fill the queue.
const maxText = 1024

// jsonLine builds JSON by appending. It exists because encoding/json and log/slog cost
// several times as much for a review with many outcomes, on the response path.
// Members with a zero value are left out. Keys are written as they are.
type jsonLine struct{ b []byte }

// open starts an object or an array, with a key unless that is empty.
func (l *jsonLine) open(key string, bracket byte) {
	l.key(key)
	l.b = append(l.b, bracket)
}

func (l *jsonLine) close(bracket byte) { l.b = append(l.b, bracket) }

func (l *jsonLine) key(key string) {
	if n := len(l.b); n > 0 && l.b[n-1] != '{' && l.b[n-1] != '[' {
		l.b = append(l.b, ',')
	}
	if key != "" {
		l.b = append(append(append(l.b, '"'), key...), '"', ':')
	}
}

func (l *jsonLine) flag(key string, set bool) {
	if set {
		l.key(key)
		l.b = append(l.b, "true"...)
	}
}

func (l *jsonLine) number(key string, n int64) {
	if n != 0 {
		l.key(key)
		l.b = strconv.AppendInt(l.b, n, 10)
	}
}

// millis writes a duration, zero too, in milliseconds with three decimals.
func (l *jsonLine) millis(key string, d time.Duration) {
	l.key(key)
	us := max(d.Microseconds(), 0)
	l.b = strconv.AppendInt(l.b, us/1000, 10)
	const digits = "0123456789"
	l.b = append(l.b, '.', digits[us/100%10], digits[us/10%10], digits[us%10])
}

func (l *jsonLine) time(key string, t time.Time) {
	l.key(key)
	l.b = append(t.UTC().AppendFormat(append(l.b, '"'), time.RFC3339Nano), '"')
}

// text escapes more than JSON needs: whatever a terminal or a line splitter would act on.
func (l *jsonLine) text(key, s string) {
	if s == "" {
		return
	}
	l.key(key)
	b := l.b
	b = append(b, '"')
	start, i := 0, 0
	for end := min(len(s), maxText); i < end; {
		c := s[i]
		if c >= ' ' && c < 0x7f && c != '"' && c != '\\' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case c == '"' || c == '\\':
			b = append(append(b, s[start:i]...), '\\', c)
			start = i + size
		case r < 0xa0 || r == utf8.RuneError || (r >= 0x2028 && r <= 0x202e) || (r >= 0x2066 && r <= 0x2069):
			const hex = "0123456789abcdef"
			b = append(append(b, s[start:i]...), '\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15])
			start = i + size
		}
		i += size
	}
	b = append(b, s[start:i]...)
	if i < len(s) {
		b = append(b, "…"...)
	}
	b = append(b, '"')
	l.b = b
}
