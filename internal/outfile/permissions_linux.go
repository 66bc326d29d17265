package outfile

import "golang.org/x/sys/unix"

// whyPinned returns the reason that not even root can replace a file, or "". Linux tells of mounts since 5.8.
func whyPinned(path string) string {
	var stat unix.Statx_t
	switch err := unix.Statx(unix.AT_FDCWD, path, 0, 0, &stat); {
	case err != nil:
		return ""
	case stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0:
		return "it is a mount point"
	case stat.Attributes&(unix.STATX_ATTR_IMMUTABLE|unix.STATX_ATTR_APPEND) != 0:
		return "it is immutable or append-only"
	}
	return ""
}

// actsAsAnyOwner reports whether the process may have CAP_FOWNER, which exempts it from a sticky folder's rule.
func actsAsAnyOwner() bool {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err != nil || sets[0].Effective&(1<<unix.CAP_FOWNER) != 0
}
