// Package e2e tests the commands as their users meet them: real processes, real WebRTC,
// real signals and a real browser.
//
// Tests that need Chromium or a network namespace skip without them, unless
// PEERFRAY_NO_SKIP is set. PEERFRAY_SCREENSHOTS names a folder for pictures of the page.
package e2e
