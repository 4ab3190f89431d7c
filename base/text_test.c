#include "base/text.h"
#include "base/unit_test.h"

#include <fnmatch.h>

/* Fills `text` with up to seven of the letters, chosen by the bits. */
static void spell(char text[static 8], const char letters[static 4], uint64_t bits)
{
    size_t length = bits % 8;
    for (size_t i = 0; i < length; i++)
        text[i] = letters[(bits >> (3 + 2 * i)) % 4];
    text[length] = '\0';
}

START_TEST(patterns_match_as_the_shells_do)
{
    unsigned matched = 0;
    for (uint64_t seed = 0; seed < 100000; seed++) {
        char pattern[8];
        char string[8];
        spell(pattern, "ab*?", hash_pair(seed, 0));
        spell(string, "aab*", hash_pair(seed, 1));
        bool expected = fnmatch(pattern, string, 0) == 0;
        if (matches_any(pattern, ' ', string) != expected)
            ck_abort_msg("'%s' against '%s'", pattern, string);
        matched += expected;
    }
    ck_assert_uint_gt(matched, 5000);
}
END_TEST

int main(void)
{
    return RUN_TESTS(patterns_match_as_the_shells_do);
}
