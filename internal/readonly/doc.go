// Package readonly is the one way to read other programs' files. Nothing that it
// returns can write, lock or create.
//
// It reads a SQLite database while that is in use. SQLite's own read-only modes will not do:
// mode=ro writes the -shm file and holds up the owner's checkpoints, and immutable=1 misses the
// write-ahead log and returns torn pages. So ReadDB lays the log over the main file itself, lets
// SQLite query the result as an immutable database, and afterwards checks that the owner changed
// nothing that was read. It takes no lock, creates no file and copies nothing.
package readonly
