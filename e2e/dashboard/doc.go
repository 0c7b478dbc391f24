// Package dashboard tests the dashboard in real Chromium, against a real front end.
//
// A test makes a studio, gives it rooms, and opens a page. It fails on any console error, exception or
// request to another origin. If USHER_TEST_SHOTS names a folder, screenshots are saved there.
package dashboard
