package images

import (
	_ "crypto/sha256" // A digest parses only if its hash is linked in.
	_ "crypto/sha512"
	"strings"

	"github.com/distribution/reference"

	"github.com/usher-gateway/usher/plugins/internal/cache"
)

// image is a reference in full: nginx is docker.io/library/nginx.
type image struct {
	name, tag, digest string
}

// pulledTag is the tag as a runtime understands it.
func (i *image) pulledTag() string {
	if i.tag == "" && i.digest == "" {
		return "latest"
	}
	return i.tag
}

// No real reference comes near this, and the pattern is slow on long text.
const maxReferenceBytes = 1024

// parse returns nil for text that is not a reference.
func parse(text string) *image {
	if len(text) > maxReferenceBytes {
		return nil
	}
	named, err := reference.ParseNormalizedNamed(text)
	if err != nil {
		return nil
	}
	i := &image{name: strings.ToLower(reference.Domain(named)) + "/" + reference.Path(named)}
	if tagged, ok := named.(reference.Tagged); ok {
		i.tag = tagged.Tag()
	}
	if digested, ok := named.(reference.Digested); ok {
		i.digest = digested.Digest().String()
	}
	return i
}

// checker remembers references, since a cluster uses the same few again and
// again and parsing one costs more than all the rules.
type checker struct {
	seen *cache.Cache[*image]
}

func newChecker() checker { return checker{cache.New[*image](2 << 20)} }

func (c checker) parse(text string) *image {
	i, ok := c.seen.Get(text)
	if !ok {
		if i = parse(text); i != nil {
			const overhead = 128
			c.seen.Put(text, i, overhead+3*len(text))
		}
	}
	return i
}
