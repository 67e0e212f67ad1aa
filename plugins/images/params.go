package images

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/usher-gateway/usher/plugins/internal/fieldpath"
	"github.com/usher-gateway/usher/plugins/internal/param"
	"github.com/usher-gateway/usher/plugins/sdk"
)

type params struct {
	AllowedRegistries []string `json:"allowedRegistries,omitempty" jsonschema:"Registries, each with an optional path prefix, that images may come from."`
	AllowedImages     []string `json:"allowedImages,omitempty" jsonschema:"Single images that are allowed from any registry. A tag or digest narrows the entry."`
	ExemptImages      []string `json:"exemptImages,omitempty" jsonschema:"Images that no rule applies to. An entry that ends in /* covers all below it."`
	ForbiddenTags     []string `json:"forbiddenTags,omitempty" jsonschema:"Tags that are refused. No tag and no digest counts as latest."`
	RequireDigest     bool     `json:"requireDigest,omitempty" jsonschema:"Refuse an image that is not pinned by digest."`
	PodSpecPaths      []string `json:"podSpecPaths,omitempty" jsonschema:"More paths of pod specs, such as spec.workers[*].template.spec."`
	ImagePaths        []string `json:"imagePaths,omitempty" jsonschema:"Paths of fields that hold one image, such as spec.image."`

	rules *rules
}

type rules struct {
	allowed, exempt          []selector
	podSpecPaths, imagePaths []fieldpath.Path
	// notAllowed and useAllowed are the words for an image outside allowed.
	notAllowed, useAllowed string
}

// Compile implements sdk.Compiler.
func (p *params) Compile() error {
	r := &rules{}
	var registries, single []selector
	errs := make([]error, 6)
	registries, errs[0] = param.Each("allowedRegistries", p.AllowedRegistries, prefixSelector)
	single, errs[1] = param.Each("allowedImages", p.AllowedImages, imageSelector)
	r.exempt, errs[2] = param.Each("exemptImages", p.ExemptImages, exemptSelector)
	_, errs[3] = param.Each("forbiddenTags", p.ForbiddenTags, validTag)
	r.podSpecPaths, errs[4] = param.Each("podSpecPaths", p.PodSpecPaths, fieldpath.Parse)
	r.imagePaths, errs[5] = param.Each("imagePaths", p.ImagePaths, fieldpath.Parse)

	r.allowed = slices.Concat(registries, single)
	if len(r.allowed) == 0 && (p.AllowedRegistries != nil || p.AllowedImages != nil) {
		field := "allowedRegistries"
		if p.AllowedRegistries == nil {
			field = "allowedImages"
		}
		errs = append(errs, sdk.BadParam(field, "is empty: name at least one, or leave it out to allow all"))
	}
	if len(registries) > 0 {
		r.notAllowed = " is not from " + either(p.AllowedRegistries)
		r.useAllowed = "use an image from " + either(p.AllowedRegistries)
	} else {
		r.notAllowed = " is not an allowed image"
		r.useAllowed = "use " + either(p.AllowedImages)
	}
	p.rules = r
	return errors.Join(errs...)
}

func either(names []string) string {
	const shown = 5
	switch n := len(names); {
	case n > shown:
		return fmt.Sprintf("%s or %d more", strings.Join(names[:shown-1], ", "), n-shown+1)
	case n > 1:
		return strings.Join(names[:n-1], ", ") + " or " + names[n-1]
	}
	return strings.Join(names, "")
}

// selector picks one image, or with prefix all at and below a path.
type selector struct {
	image
	prefix bool
}

func (s selector) matches(i *image) bool {
	if s.prefix {
		rest, ok := strings.CutPrefix(i.name, s.name)
		return ok && (rest == "" || rest[0] == '/')
	}
	return i.name == s.name && (s.tag == "" || s.tag == i.pulledTag()) && (s.digest == "" || s.digest == i.digest)
}

func anyMatches(selectors []selector, i *image) bool {
	return slices.ContainsFunc(selectors, func(s selector) bool { return s.matches(i) })
}

func prefixSelector(text string) (selector, error) {
	// Parsing an image below the prefix normalises it just as images are.
	const below = "/a/b"
	prefix := strings.TrimSuffix(text, "/")
	i := parse(prefix + below)
	if i == nil || !strings.HasSuffix(i.name, below) {
		return selector{}, fmt.Errorf("%q is not a registry: write it like registry.example.com or registry.example.com/team, with no scheme, tag or wildcard", text)
	}
	if host, _, _ := strings.Cut(prefix, "/"); !strings.ContainsAny(host, ".:") && host != "localhost" {
		return selector{}, fmt.Errorf("%q names no registry: for Docker Hub write docker.io/%s", text, prefix)
	}
	return selector{image{name: strings.TrimSuffix(i.name, below)}, true}, nil
}

func imageSelector(text string) (selector, error) {
	i := parse(text)
	if i == nil {
		return selector{}, fmt.Errorf("%q is not an image: write it like docker.io/library/redis, with or without a tag or digest", text)
	}
	return selector{image: *i}, nil
}

func exemptSelector(text string) (selector, error) {
	if prefix, ok := strings.CutSuffix(text, "/*"); ok {
		return prefixSelector(prefix)
	}
	return imageSelector(text)
}

var tagPattern = regexp.MustCompile(`^` + reference.TagRegexp.String() + `$`)

func validTag(tag string) (string, error) {
	if !tagPattern.MatchString(tag) {
		return "", fmt.Errorf("%q is not a tag: write it like latest, with no colon or wildcard", tag)
	}
	return tag, nil
}
