#include "tools/render/json.h"

#include "base/unit_test.h"

#include <string.h>

/* Returns the document with one member, for the caller to free. */
static char *document_with(const char *text)
{
    char *document = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&document, &size);
    struct json json = json_document(stream, 0);
    json_text(&json, "text", text);
    json_end(&json);
    fclose(stream);
    return document;
}

START_TEST(a_character_is_escaped_wherever_it_stands_in_a_text)
{
    static const char *const escapes[][2] = {
        {"\"", "\\\""},      {"\\", "\\\\"},      {"\x1f", "\\u001f"}, {"\x7f", "\\u007f"},
        {"\x80", "\\\\x80"}, {"\xff", "\\\\xff"}, {"é", "é"},          {" ~", " ~"}};
    static const char plain[] = "abcdefghijklmnopqrstuvwx";
    LOCAL_TEXTS(texts);
    for (size_t i = 0; i < sizeof escapes / sizeof *escapes; i++) {
        for (int place = 0; place < (int)sizeof plain; place++) {
            const char *text =
                format_in(texts, "%.*s%s%s", place, plain, escapes[i][0], plain + place);
            const char *expected =
                format_in(texts, "\"%.*s%s%s\"}\n", place, plain, escapes[i][1], plain + place);
            const char *document = keep_text(texts, document_with(text));
            ck_assert_str_eq(strstr(document, "\"text\": ") + strlen("\"text\": "), expected);
        }
    }
}
END_TEST

START_TEST(lasting_and_passing_keys_of_any_length_are_written_whole)
{
    static const char key[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    LOCAL_TEXTS(texts);
    char *document = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&document, &size);
    struct json json = json_document(stream, 0);
    const char *expected = "{\"schema\": 1";
    json.has_lasting_keys = true;
    for (size_t i = 0; i < 2 * sizeof key; i++) {
        json_bool(&json, key + i % sizeof key, true);
        expected = format_in(texts, "%s, \"%s\": true", expected, key + i % sizeof key);
    }
    json.has_lasting_keys = false;
    for (char passing[] = "a"; passing[0] < 'd'; passing[0]++) {
        json_bool(&json, passing, true);
        expected = format_in(texts, "%s, \"%s\": true", expected, passing);
    }
    json_end(&json);
    fclose(stream);
    ck_assert_str_eq(keep_text(texts, document), format_in(texts, "%s}\n", expected));
}
END_TEST

static void write_callers(struct json *json, const void *name)
{
    json_array(json, "callers");
    json_text(json, NULL, name);
    json_end(json);
}

/* Long enough for the text to be flushed several times, also in the middle of a member. */
static char *document_of_callers(bool recurs)
{
    static const char names[][8] = {"main", "a", "save", "flush", "b"};
    char *document = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&document, &size);
    struct json json = json_document(stream, 0);
    for (size_t i = 0; i < 50000; i++) {
        const char *name = &names[i % 5][i % 7];
        if (recurs)
            json_recurring(&json, write_callers, name);
        else
            write_callers(&json, name);
        if (i % 11 == 0)
            json_number(&json, "number", i);
    }
    json_end(&json);
    fclose(stream);
    return document;
}

START_TEST(a_recurring_member_is_written_as_any_other)
{
    LOCAL_TEXTS(texts);
    const char *copied = keep_text(texts, document_of_callers(true));
    ck_assert(strcmp(copied, keep_text(texts, document_of_callers(false))) == 0);
}
END_TEST

int main(void)
{
    return RUN_TESTS(a_character_is_escaped_wherever_it_stands_in_a_text,
                     lasting_and_passing_keys_of_any_length_are_written_whole,
                     a_recurring_member_is_written_as_any_other);
}
