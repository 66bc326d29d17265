package atomicfile

import (
	"errors"
	"os"
	"strings"

	"golang.org/x/sys/windows"
)

const lockFlags = 0

func lockFile(f *os.File) (bool, error) {
	const how = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(f.Fd()), how, 0, 1, 0, new(windows.Overlapped))
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return false, nil
	}
	return err == nil, err
}

func ownerOf(os.FileInfo) (uid, gid int) { return -1, -1 }

// readACL returns a file's DACL as SDDL, or "" if it only has what its folder gives every new file.
func readACL(path string) string {
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		return ownerOnly
	}
	if err != nil || descriptor == nil { // the file system has no ACLs
		return ""
	}
	sddl := descriptor.String()
	if !strings.HasPrefix(sddl, "D:P") && strings.Count(sddl, "(") == strings.Count(sddl, "ID;") { // each entry is inherited
		return ""
	}
	return sddl
}

const ownerOnly = "D:P(A;;FA;;;OW)"

func writeACL(file *os.File, a Access) error {
	if a.acl == "" && a.mode&0o077 != 0 {
		return nil
	}
	if a.acl == "" { // the old files' ACLs differ
		a.acl = ownerOnly
	}
	descriptor, err := windows.SecurityDescriptorFromString(a.acl)
	if err != nil {
		return err
	}
	dacl, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	// Unless it is protected, the folder's entries are added to it.
	const what = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	return windows.SetNamedSecurityInfo(file.Name(), windows.SE_FILE_OBJECT, what, nil, nil, dacl, nil)
}

func checkReplaceable(string) error { return nil }

func startWriteback(*os.File) {}
