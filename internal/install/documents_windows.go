package install

import "golang.org/x/sys/windows"

// Documents asks the system for the user's folder of documents, which OneDrive moves. It is "" if unknown.
func Documents() string {
	dir, _ := windows.KnownFolderPath(windows.FOLDERID_Documents, windows.KF_FLAG_DONT_VERIFY)
	return dir
}
