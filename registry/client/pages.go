package client

import "iter"

// pages yields the items of every page from a cursor on. An error is the last thing yielded.
func pages[T any](first string, fetch func(cursor string) ([]T, *string, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for cursor := &first; cursor != nil; {
			items, next, err := fetch(*cursor)
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			cursor = next
		}
	}
}
