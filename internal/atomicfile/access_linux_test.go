package atomicfile

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// aclForOneUser is what setfacl -m u:1234:r gives a file of mode 0600, whose mode then reads 0640.
func aclForOneUser() []byte {
	const owner, user, group, mask, others = 0x01, 0x02, 0x04, 0x10, 0x20
	acl := binary.LittleEndian.AppendUint32(nil, 2)
	for _, e := range [][3]uint32{{owner, 6}, {user, 4, 1234}, {group, 0}, {mask, 4}, {others, 0}} {
		acl = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(acl, e[0]|e[1]<<16), e[2])
	}
	return acl
}

func TestReplacedFileKeepsItsACLAndGainsNone(t *testing.T) {
	dir := t.TempDir()
	with, without := filepath.Join(dir, "with"), filepath.Join(dir, "without")
	put(t, "old", with)
	put(t, "old", without)
	check(t, unix.Setxattr(with, aclName, aclForOneUser(), 0))
	check(t, os.Chmod(without, 0o640))
	pgtest.Equal(t, "the ACL is read", len(readACL(with)), len(aclForOneUser()))
	for _, folderHasACL := range []bool{false, true} {
		if folderHasACL {
			check(t, unix.Setxattr(dir, "system.posix_acl_default", aclForOneUser(), 0))
		}
		for _, name := range []string{with, without} {
			before := *AccessOf(name)
			check(t, publish(t.Context(), name))
			pgtest.Equal(t, fmt.Sprint(name, " in a folder with an ACL: ", folderHasACL), *AccessOf(name), before)
		}
	}
	both := AccessOf(with, without)
	pgtest.Equal(t, "what both allow", fmt.Sprintf("%o%s", both.mode, both.acl), "600")
}
