// Package tasks keeps what people and agents record on purpose: tasks, which span
// sessions, and notes. It hands out the tasks that are queued.
//
//   - claims*.go lease files and symbols to sessions. Of two that overlap, the one that reached the hub first holds.
//   - backup.go copies tasks, notes and messages out of a project, and into one.
package tasks
