package landing

import "golang.org/x/sys/unix"

const renameExchange, renameNoReplace = unix.RENAME_EXCHANGE, unix.RENAME_NOREPLACE

func renameAt(fromDir int, from string, toDir int, to string, flag uint32) error {
	return unix.Renameat2(fromDir, from, toDir, to, uint(flag))
}
