package text

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ToUTF8 honours a byte order mark, and drops it. Windows PowerShell's > writes
// UTF-16. Text without a mark stays as it is, valid or not.
func ToUTF8(content []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content) // bad UTF-16 is replaced, not refused
	return decoded
}
