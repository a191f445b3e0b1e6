package landing

import "golang.org/x/sys/unix"

const renameExchange, renameNoReplace = unix.RENAME_SWAP, unix.RENAME_EXCL

var renameAt = unix.RenameatxNp
