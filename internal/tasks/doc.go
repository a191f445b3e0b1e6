// Package tasks keeps what people and agents record on purpose: tasks, which span
// sessions, and notes. It hands out the tasks that are queued.
//
//   - claims*.go lease files and symbols to sessions. Of two that overlap, the one that reached the hub first holds.
//   - waits*.go hold calls, and promises of a message, until something has happened. One goroutine looks at
//     them all after each change to the view, so an open wait costs nothing while nothing happens.
//   - backup.go copies tasks, notes and messages out of a project, and into one.
package tasks
