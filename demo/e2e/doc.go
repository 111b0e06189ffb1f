// Package e2e tests the commands as their users meet them: real processes, real WebRTC,
// real signals and a real browser.
//
// Tests that need a browser or a network namespace run only if PEERFRAY_ALL is set, and then no
// test may skip. PEERFRAY_SCREENSHOTS names a folder for pictures of the page.
package e2e
