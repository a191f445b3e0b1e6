package readonly

import (
	"os"
	"time"
)

// coarsestTimestamp is the resolution of file times on FAT. Within it, an
// unchanged time does not show that a file is unchanged.
const coarsestTimestamp = 2 * time.Second

// verify returns ErrBusy or ErrUnfinished unless all that was read belongs to
// one committed state.
func (s *snapshot) verify() error {
	if s.index.header == (walHeader{}) {
		return s.verifyWithoutLog()
	}
	// A checkpoint copies only pages of the log into the main file. So what
	// was read from there is good unless a later commit holds the same page.
	later, err := s.index.after(s.log)
	if err != nil {
		return err
	}
	if later.pageCount < s.index.pageCount {
		return ErrBusy // a checkpoint may have cut the file short
	}
	for where := range s.seen {
		if _, ok := later.offsets[s.pageAt(where.offset)]; ok {
			return ErrBusy
		}
	}
	return s.verifySameFiles()
}

// verifyWithoutLog relies on the main file being consistent at any moment when
// it has neither log nor journal. Pages that read the same before and after
// such a moment are that moment's.
func (s *snapshot) verifyWithoutLog() error {
	if err := s.verifyNoJournal(); err != nil {
		return err
	}
	if err := s.verifySameFiles(); err != nil {
		return err
	}
	now, err := s.main.Stat()
	if err != nil {
		return err
	}
	if now.Size() != s.info.Size() {
		return ErrBusy
	}
	if now.ModTime().Equal(s.info.ModTime()) && s.opened.Sub(now.ModTime()) > coarsestTimestamp {
		return nil
	}
	buffer := make([]byte, maxPageSize)
	for where := range s.seen {
		if _, err := s.readMain(buffer[:where.length], where.offset); unlessEOF(err) != nil {
			return err
		}
	}
	if s.torn {
		return ErrBusy
	}
	return nil
}

// verifySameFiles checks that the path still names the same database, and
// that its log has not appeared, gone or started over.
func (s *snapshot) verifySameFiles() error {
	var header walHeader
	log, err := openIfPresent(s.path + walSuffix)
	if log != nil {
		defer log.Close()
		header, err = readWALHeader(log)
	}
	if err != nil {
		return err
	}
	now, err := Stat(s.path)
	if err != nil || header != s.index.header || !os.SameFile(now, s.info) {
		return ErrBusy
	}
	return nil
}

// verifyNoJournal passes a journal that is empty or starts with zero, which is
// how the truncate and persist modes end a transaction.
func (s *snapshot) verifyNoJournal() error {
	journal, err := openIfPresent(s.path + journalSuffix)
	if journal == nil {
		return err
	}
	defer journal.Close()
	var first [1]byte
	if _, err := journal.ReadAt(first[:], 0); err != nil {
		return unlessEOF(err)
	}
	if first[0] != 0 {
		return ErrUnfinished
	}
	return nil
}
