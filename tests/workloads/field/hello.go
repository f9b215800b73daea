// Importing os makes Go raise its limit on open files.
package main

import (
	"fmt"
	"os"
)

func main() {
	fmt.Fprintln(os.Stdout, "hello")
}
