// Command usher is the gateway and its command-line tools.
package main

import (
	"os"

	"github.com/usher-gateway/usher/gateway/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }
