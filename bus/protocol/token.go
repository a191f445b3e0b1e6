package protocol

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"strings"
)

// TokenPrefix starts every token, so that scanners and redaction can find one.
const TokenPrefix = "agentsync1_"

// Token is an invitation to a hub.
type Token struct {
	Address string // host:port
	Pin     ed25519.PublicKey
	Owner   string
	Secret  string
	// Grant is what a member adds to an invite for its own hosts. The hub never learns it. It travels as the
	// fragment of the address.
	Grant string
}

// Encode writes the token as one word, with a checksum.
func (t Token) Encode() string {
	if t.Grant != "" {
		t.Address += "#" + t.Grant
	}
	raw := slices.Concat([]byte(t.Pin), []byte(t.Address+"\n"+t.Owner+"\n"+t.Secret))
	return TokenPrefix + base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(raw, crc32.ChecksumIEEE(raw)))
}

var errNoToken = errors.New("that is not a token from `agentsync invite`, or it is mistyped; " +
	"nor is it a server's URL, such as nats://hub.example:4222")

// ParseToken is the reverse of Encode. Its errors never repeat the token.
func ParseToken(word string) (Token, error) {
	encoded, isToken := strings.CutPrefix(strings.TrimSpace(word), TokenPrefix)
	if !isToken {
		return Token{}, errNoToken
	}
	raw, err := base64.RawURLEncoding.Strict().DecodeString(encoded)
	end := len(raw) - crc32.Size
	if err == nil && end > ed25519.PublicKeySize && binary.BigEndian.Uint32(raw[end:]) == crc32.ChecksumIEEE(raw[:end]) {
		if fields := strings.Split(string(raw[ed25519.PublicKeySize:end]), "\n"); len(fields) == 3 {
			address, grant, _ := strings.Cut(fields[0], "#")
			return Token{Pin: raw[:ed25519.PublicKeySize], Address: address, Owner: fields[1], Secret: fields[2], Grant: grant}, nil
		}
	}
	return Token{}, errors.New("the token is mistyped or cut short; copy it again")
}
