// Package recorded turns what agents record into a thread's entries: paths, times,
// pictures, texts and patches. A store may come from another platform, so nothing
// here depends on the one that is running.
package recorded
