#include "runtime/core/inodes.h"

#include "base/sys.h"
#include "base/text.h"

enum {
    ONLY_TO_IDENTIFY = 0x200, /* AT_HANDLE_FID, from Linux 6.5 */
    /* These types begin with the inode's number, and end with four bytes of its generation. */
    WITH_32_BIT_INODE = 1,    /* FILEID_INO32_GEN, as on ext4 */
    WITH_64_BIT_INODE = 0x81, /* FILEID_INO64_GEN, as on XFS */
};

struct inode_handle inode_handle_of(int fd, const char *name)
{
    struct {
        unsigned size;
        int type;
        uint8_t bytes[MAX_HANDLE_SZ];
    } handle;
    struct inode_handle found = {0};
    for (int flags = 0; flags <= ONLY_TO_IDENTIFY; flags += ONLY_TO_IDENTIFY) {
        handle.size = sizeof handle.bytes;
        handle.type = 0;
        if (SYS(name_to_handle_at, fd, name, &handle, &found.mount, AT_EMPTY_PATH | flags) != 0)
            continue;
        found.generation = hash_bytes(0, handle.bytes, handle.size);
        if (handle.type == WITH_32_BIT_INODE && handle.size == 8)
            memcpy(&found.inode, handle.bytes, sizeof(uint32_t));
        else if (handle.type == WITH_64_BIT_INODE && handle.size == 12)
            memcpy(&found.inode, handle.bytes, sizeof(uint64_t));
        break;
    }
    return found;
}
