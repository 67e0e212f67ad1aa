package house

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	fencedCode = regexp.MustCompile("(?ms)^[ \t]*```.*?^[ \t]*```")
	inlineCode = regexp.MustCompile("`[^`\n]*`")
	link       = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)`)
	heading    = regexp.MustCompile(`(?m)^#{1,6} +(.*?)\s*$`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors names a page's headings as GitHub does.
func anchors(page string) []string {
	var names []string
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(fencedCode.ReplaceAllString(page, ""), -1) {
		slug := strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(link.ReplaceAllString(match[1], "")), ""), " ", "-")
		if seen[slug]++; seen[slug] > 1 {
			slug += "-" + strconv.Itoa(seen[slug]-1)
		}
		names = append(names, slug)
	}
	return names
}

// brokenLinks returns "PAGE: TARGET" for each relative link that leads nowhere.
func brokenLinks(files fs.FS) ([]string, error) {
	var broken []string
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", ".cache", "dist", "node_modules"}, entry.Name()) {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".md" {
			return err
		}
		page, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		prose := inlineCode.ReplaceAllString(fencedCode.ReplaceAllString(string(page), ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			if target := match[1]; !strings.Contains(target, ":") && !resolves(files, name, target) {
				broken = append(broken, name+": "+target)
			}
		}
		return nil
	})
	return broken, err
}

func resolves(files fs.FS, page, target string) bool {
	file, anchor, _ := strings.Cut(target, "#")
	if file != "" {
		page = path.Join(path.Dir(page), file)
	}
	if anchor == "" || path.Ext(page) != ".md" {
		_, err := fs.Stat(files, page)
		return err == nil
	}
	content, err := fs.ReadFile(files, page)
	return err == nil && slices.Contains(anchors(string(content)), anchor)
}

func TestLinksInTheDocsResolve(t *testing.T) {
	broken, err := brokenLinks(os.DirFS(root))
	if err != nil {
		t.Fatal(err)
	}
	for _, link := range broken {
		t.Errorf("a link leads nowhere: %s", link)
	}
}

func TestTheLinkCheckFindsMissingPagesAndHeadings(t *testing.T) {
	broken, err := brokenLinks(fstest.MapFS{
		"README.md": {Data: []byte("[a](docs/a.md#the-usher-test-command) [b](docs/b.md) [c](docs/a.md#comment) [d](https://example.com) `[e](e.md)`")},
		"docs/a.md": {Data: []byte("# The `usher test` command\n```\n# comment\n[f](f.md)\n```\n[up](../README.md) [self](#the-usher-test-command)")},
	})
	if want := []string{"README.md: docs/b.md", "README.md: docs/a.md#comment"}; err != nil || !slices.Equal(broken, want) {
		t.Errorf("got %q, %v; want %q", broken, err, want)
	}
}
