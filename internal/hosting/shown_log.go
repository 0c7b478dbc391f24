package hosting

import "context"

// Chunks returns [Log.Next] for a reader who gets the output masked, and only while allowed returns no error.
func (m Mask) Chunks(log *Log, allowed func() error) func(context.Context) ([]byte, error) {
	return func(ctx context.Context) ([]byte, error) {
		data, err := log.Next(ctx)
		if err == nil {
			err = allowed()
		}
		if err != nil {
			return nil, err
		}
		return []byte(m(string(data))), nil
	}
}

// Unmasked is the mask for a reader who may know every secret.
var Unmasked Mask = func(text string) string { return text }
