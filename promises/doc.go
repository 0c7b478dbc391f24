// Package promises holds what a later release is tested against: listings of the names that programs
// may use, and a sample of each format that usher stores. docs/compatibility.md has the promises.
package promises
