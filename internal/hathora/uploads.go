package hathora

import "github.com/usher-rooms/usher/internal/httpio"

// Uploads lists the routes whose bodies the server must hold.
func Uploads() []httpio.Upload { return nil }
