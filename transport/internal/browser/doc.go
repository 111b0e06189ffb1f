// Package browser calls a browser's promises and event handlers from Go. Natively it is empty.
package browser
