// Package stock lists the stock checks, for usher-plugins and for the commands
// that run them in process. It imports the SDK and the checks.
package stock

import (
	"github.com/usher-gateway/usher/plugins/agones"
	"github.com/usher-gateway/usher/plugins/images"
	"github.com/usher-gateway/usher/plugins/labels"
	"github.com/usher-gateway/usher/plugins/sdk"
)

// Checks returns every stock check.
func Checks() []sdk.Definition {
	return []sdk.Definition{
		agones.Check(),
		images.Check(),
		labels.Check(),
	}
}

// NewService returns a plugin with every stock check.
func NewService() *sdk.Service { return sdk.NewService(Checks()...) }
