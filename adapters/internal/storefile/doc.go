// Package storefile follows the three shapes in which agents keep sessions:
//
//   - lines*.go: one JSON object a line, appended. A read costs only what the file has gained.
//   - document*.go: one JSON value, written again at each change.
//   - rows*.go: records that change in place, as in a database. Their checksums are kept in the
//     cursor, and a store's present state becomes appends and short rewinds. Nothing reaches the
//     sink before Flush, so a torn read can simply be dropped.
//
// tree*.go parse the lines of the largest stores.
// workspace*.go finds the folder behind a window of an editor that is built on VS Code.
package storefile
