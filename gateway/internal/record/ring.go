package record

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	segmentFormat = "reviews-%010d.jsonl"
	// segmentsPerRing is how many files share the bound. The oldest is deleted whole.
	segmentsPerRing = 8
)

type segment struct {
	path   string
	number int
	size   int64
}

// ring appends lines to numbered files, and deletes the oldest to stay within
// its bound. It never appends to a file that it did not start or that a write
// failed on, so a torn line is always the last of its file.
type ring struct {
	dir      string
	maxBytes int64
	segments []segment
	total    int64
	last     int
	file     *os.File
}

// listSegments returns the recorder's own files, oldest first.
func listSegments(dir string) ([]segment, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var segments []segment
	for _, entry := range entries {
		s := segment{path: filepath.Join(dir, entry.Name())}
		if _, err := fmt.Sscanf(entry.Name(), segmentFormat, &s.number); err != nil || entry.Name() != fmt.Sprintf(segmentFormat, s.number) {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			s.size = info.Size()
			segments = append(segments, s)
		}
	}
	return segments, nil
}

func openRing(dir string, maxBytes int64) (*ring, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	segments, err := listSegments(dir)
	if err != nil {
		return nil, err
	}
	r := &ring{dir: dir, maxBytes: maxBytes, segments: segments}
	for _, s := range segments {
		r.total, r.last = r.total+s.size, s.number
	}
	if err := r.rotate(); err != nil {
		return nil, err
	}
	if err := r.makeRoom(0); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Write appends one whole line.
func (r *ring) Write(line []byte) (int, error) {
	size := int64(len(line))
	if size > r.maxBytes/2 {
		return 0, fmt.Errorf("a review of %d bytes would take over half of --record-max-bytes", size)
	}
	if r.file == nil || r.current().size > 0 && r.current().size+size > r.maxBytes/segmentsPerRing {
		if err := r.rotate(); err != nil {
			return 0, err
		}
	}
	if err := r.makeRoom(size); err != nil {
		return 0, err
	}
	n, err := r.file.Write(line)
	r.current().size += int64(n)
	r.total += int64(n)
	if err != nil {
		return n, errors.Join(err, r.Close())
	}
	return n, nil
}

func (r *ring) current() *segment { return &r.segments[len(r.segments)-1] }

func (r *ring) rotate() error {
	if err := r.Close(); err != nil {
		return err
	}
	// Empty files count for nothing against the bound, so a crash loop or a full
	// disk would pile them up.
	if n := len(r.segments); n > 0 && r.current().size == 0 {
		if err := remove(r.current().path); err != nil {
			return err
		}
		r.segments = r.segments[:n-1]
	}
	r.last++
	path := filepath.Join(r.dir, fmt.Sprintf(segmentFormat, r.last))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	r.file, r.segments = file, append(r.segments, segment{path: path, number: r.last})
	return nil
}

func (r *ring) makeRoom(size int64) error {
	for r.total+size > r.maxBytes && len(r.segments) > 1 {
		if err := remove(r.segments[0].path); err != nil {
			return err
		}
		r.total -= r.segments[0].size
		r.segments = r.segments[1:]
	}
	return nil
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Close closes the current file. A later Write starts a new one.
func (r *ring) Close() error {
	file := r.file
	if r.file = nil; file == nil {
		return nil
	}
	return file.Close()
}

// Export copies the whole lines of a Recorder's folder to w, oldest first. It is
// safe while the Recorder runs.
func Export(w io.Writer, dir string) error {
	segments, err := listSegments(dir)
	if err != nil {
		return err
	}
	if len(segments) == 0 {
		return fmt.Errorf("%s holds no recording: give the gateway's --record-dir", dir)
	}
	for _, s := range segments {
		if err := exportSegment(w, s); err != nil {
			return err
		}
	}
	return nil
}

func exportSegment(w io.Writer, s segment) error {
	file, err := os.Open(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // It has just been rotated out.
	}
	if err != nil {
		return err
	}
	defer file.Close()
	for lines := bufio.NewReader(io.LimitReader(file, s.size)); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
}
