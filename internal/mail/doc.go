// Package mail carries messages between sessions and people: sending, holding for
// approval, wording, delivering in turn, and waking an idle recipient.
//
// desktop*.go raise a notification when something needs the person at this host.
package mail
