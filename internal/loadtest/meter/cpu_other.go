//go:build !unix

package meter

import "time"

// processorTime is not known here, so only its lateness can show that the generator is short of CPU.
func processorTime() time.Duration { return 0 }
