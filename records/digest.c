#include "records/digest.h"

#include "base/text.h"
#include "records/rows.h"

const char *digest_text(byte_array digest, const char *key)
{
    size_t length = strlen(key);
    for (size_t at = 0; at < digest.count;) {
        const char *entry = (const char *)digest.items + at;
        if (entry[0] == key[0] && strncmp(entry, key, length) == 0 && entry[length] == '=')
            return entry + length + 1;
        at += strlen(entry) + 1;
    }
    return "";
}

uint64_t digest_number(byte_array digest, const char *key)
{
    uint64_t number = UNKNOWN;
    parse_number(digest_text(digest, key), &number);
    return number;
}
