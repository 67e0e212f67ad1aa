// Package impure breaks the house rules, to show that they are checked. It is never run.
package impure

import (
	"fmt"
	. "net"
	"net/http"
	"os"
	"strings"
	clock "time"

	"k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/internal/jsondepth"
	"github.com/usher-gateway/usher/internal/otelenv"
)

var (
	_ = http.Get
	_ = clock.Now()
	_ = v1.Now()
	_ = fmt.Println
	_ = Dial
	_ = os.ReadFile
	_ = otelenv.Export
)

// These are allowed.
var (
	_ = http.StatusForbidden
	_ = clock.Second
	_ = fmt.Sprintf
	_ = strings.Cut
	_ = jsondepth.Of
)
