#include "tools/render/json.h"

#include "base/sys.h"
#include "tools/render/words.h"

#include <inttypes.h>
#include <string.h>

enum {
    BUFFERED = 64 << 10,
    KEY_BITS = 10,
    SHORT_TEXT = 32,
    LONGEST_LEAD = 64, /* a comma, a line break and the deepest indentation, with a key's quotes */
};

static void put_bytes(struct json *json, const char *bytes, size_t length)
{
    RESERVE(json->text, length);
    memcpy(json->text.items + json->text.count, bytes, length);
    json->text.count += length;
}

static void put_character(struct json *json, char character)
{
    APPEND(json->text, (uint8_t)character);
}

static void flush(struct json *json)
{
    if (json->text.count)
        fwrite(json->text.items, 1, json->text.count, json->stream);
    json->text.count = 0;
    json->flushes++;
    memset(json->recent, 0, sizeof json->recent);
}

/* Writes a character that is not plain ASCII, and returns its length in the text. */
static size_t put_special(struct json *json, const char *text)
{
    char escape[sizeof "\\u0000"];
    bool is_control = false;
    size_t length = character_at(text, &is_control);
    unsigned byte = (unsigned char)*text;
    if (!length) {
        put_bytes(json, escape, (size_t)snprintf(escape, sizeof escape, "\\\\x%02x", byte));
        return 1;
    }
    if (is_control) {
        unsigned code = length == 1 ? byte : byte & (0x7fU >> length);
        for (size_t i = 1; i < length; i++)
            code = code << 6 | ((unsigned char)text[i] & 0x3fU);
        put_bytes(json, escape, (size_t)snprintf(escape, sizeof escape, "\\u%04x", (uint16_t)code));
        return length;
    }
    if (byte == '"' || byte == '\\')
        put_character(json, '\\');
    put_bytes(json, text, length);
    return length;
}

/* Whether JSON takes all eight bytes as they are. Subtracting from a byte that is too small sets
 * its top bit, and so does adding 1 to DEL. */
static bool are_plain(uint64_t bytes)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    uint64_t controls = (bytes - ones * ' ') | (bytes + ones);
    uint64_t quotes = (bytes ^ ones * '"') - ones;
    uint64_t backslashes = (bytes ^ ones * '\\') - ones;
    return !((bytes | controls | quotes | backslashes) & ones * 0x80);
}

/* The number of characters at the start of the text that JSON takes as they are. */
static size_t plain_length(const char *text, const char *end)
{
    const char *at = text;
    for (uint64_t bytes; (size_t)(end - at) >= sizeof bytes; at += sizeof bytes) {
        memcpy(&bytes, at, sizeof bytes);
        if (!are_plain(bytes))
            break;
    }
    while (*at >= ' ' && *at < 0x7f && *at != '"' && *at != '\\')
        at++;
    return (size_t)(at - text);
}

/* Writes the rest of a string, and its closing quote. */
static void finish_string(struct json *json, const char *text, const char *end)
{
    while (*text) {
        size_t length = plain_length(text, end);
        put_bytes(json, text, length);
        text += length ? length : put_special(json, text);
    }
    put_character(json, '"');
}

static char *break_line(char *at, unsigned depth)
{
    *at++ = '\n';
    return (char *)memset(at, ' ', 2 * (size_t)depth) + 2 * (size_t)depth;
}

/* A key's length, and its first bytes, which are copied all at once. */
struct known_key {
    const char *key;
    size_t length;
    char start[SHORT_TEXT];
};

static struct known_key *new_keys(void)
{
    return allocate(1 << KEY_BITS, sizeof(struct known_key));
}

/* A large report writes the same few hundred keys millions of times, so they are remembered by
 * address. */
static const struct known_key *know_key(struct json *json, const char *key)
{
    struct known_key *known =
        &json->keys[(uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - KEY_BITS)];
    if (known->key != key) {
        *known = (struct known_key){key, strlen(key)};
        memcpy(known->start, key, LESSER(known->length, sizeof known->start));
    }
    return known;
}

/* Writes all that comes before a member's value, and makes room for `length` bytes of that. Returns
 * where they go. */
static char *begin_member(struct json *json, const char *key, size_t length)
{
    const struct known_key *known = key && json->has_lasting_keys ? know_key(json, key) : NULL;
    size_t key_length = 0;
    if (key)
        key_length = known ? known->length : strlen(key);
    if (json->text.count >= BUFFERED && json->stream)
        flush(json);
    RESERVE(json->text, LONGEST_LEAD + SHORT_TEXT + key_length + length);
    char *at = (char *)json->text.items + json->text.count;
    if (json->has_members)
        *at++ = ',';
    if (json->depth && json->depth <= json->broken_depth)
        at = break_line(at, json->depth);
    else if (json->has_members)
        *at++ = ' ';
    json->has_members = true;
    if (!key)
        return at;
    *at++ = '"';
    if (known && key_length <= sizeof known->start)
        memcpy(at, known->start, sizeof known->start);
    else
        memcpy(at, key, key_length);
    return mempcpy(at + key_length, "\": ", strlen("\": "));
}

static inline void end_at(struct json *json, const char *end)
{
    json->text.count = (size_t)((const uint8_t *)end - json->text.items);
}

/* This is inlined so that a literal of constant length is copied without a call. */
static inline __attribute__((always_inline)) void put_literal(struct json *json, const char *key,
                                                              const char *literal, size_t length)
{
    end_at(json, mempcpy(begin_member(json, key, length), literal, length));
}

void json_literal(struct json *json, const char *key, const char *literal)
{
    put_literal(json, key, literal, strlen(literal));
}

static void open_with(struct json *json, const char *key, const char *opener, char closer)
{
    put_literal(json, key, opener, 1);
    json->closers[json->depth++] = closer;
    json->has_members = false;
}

void json_object(struct json *json, const char *key)
{
    open_with(json, key, "{", '}');
}

void json_array(struct json *json, const char *key)
{
    open_with(json, key, "[", ']');
}

void json_end(struct json *json)
{
    RESERVE(json->text, LONGEST_LEAD);
    char *at = (char *)json->text.items + json->text.count;
    if (json->has_members && json->depth <= json->broken_depth)
        at = break_line(at, json->depth - 1);
    *at++ = json->closers[--json->depth];
    end_at(json, at);
    json->has_members = true;
    if (json->depth)
        return;
    put_character(json, '\n');
    flush(json);
    json_free_piece(json);
}

struct json json_document(FILE *stream, unsigned broken_depth)
{
    struct json json = {stream, .keys = new_keys(), .broken_depth = broken_depth};
    json_object(&json, NULL);
    json_number(&json, "schema", JSON_SCHEMA_VERSION);
    return json;
}

void json_begin_piece(struct json *piece, const struct json *json)
{
    byte_array room = {piece->text.items, 0, piece->text.capacity};
    struct known_key *keys = piece->keys ? piece->keys : new_keys();
    *piece = *json;
    piece->keys = keys;
    piece->stream = NULL;
    piece->text = room;
    memset(piece->recent, 0, sizeof piece->recent);
    piece->has_members = true;
}

void json_free_piece(struct json *piece)
{
    free(piece->text.items);
    free(piece->keys);
    piece->text = (byte_array){0};
    piece->keys = NULL;
}

void json_add_piece(struct json *json, const struct json *piece)
{
    if (!piece->text.count)
        return;
    /* The piece begins with a comma, which the array's first member does not have. */
    size_t skipped = !json->has_members;
    flush(json);
    fwrite(piece->text.items + skipped, 1, piece->text.count - skipped, json->stream);
    json->has_members = true;
}

void json_text(struct json *json, const char *key, const char *text)
{
    if (!text) {
        put_literal(json, key, "null", strlen("null"));
        return;
    }
    const char *end = strchr(text, 0);
    size_t length = plain_length(text, end);
    char *at = begin_member(json, key, length + 1);
    *at++ = '"';
    end_at(json, mempcpy(at, text, length));
    finish_string(json, text + length, end);
}

void json_cell(struct json *json, const char *key, enum unit unit, uint64_t value)
{
    char buffer[32];
    if (value == UNKNOWN || (unit == UNIT_INSTANT && !value)) {
        put_literal(json, key, "null", strlen("null"));
    } else if (!value && unit == UNIT_DURATION) { /* this and the next are most of a report */
        put_literal(json, key, "0.000000000", strlen("0.000000000"));
    } else if (value < 10 && (unit == UNIT_COUNT || unit == UNIT_BYTES)) {
        put_literal(json, key, &"0123456789"[value], 1);
    } else {
        const char *text = exact_text(unit, value, buffer);
        put_literal(json, key, text, (size_t)(buffer + sizeof buffer - 1 - text));
    }
}

void json_known_text(struct json *json, const char *key, const char *text)
{
    json_text(json, key, text && text[0] ? text : NULL);
}

void json_number(struct json *json, const char *key, uint64_t number)
{
    json_cell(json, key, UNIT_COUNT, number);
}

void json_seconds(struct json *json, const char *key, uint64_t nanoseconds)
{
    json_cell(json, key, UNIT_DURATION, nanoseconds);
}

void json_signed(struct json *json, const char *key, int64_t number)
{
    LOCAL_TEXTS(texts);
    if (number >= 0)
        json_number(json, key, (uint64_t)number);
    else
        json_literal(json, key, format_in(texts, "%" PRId64, number));
}

void json_real(struct json *json, const char *key, double number)
{
    LOCAL_TEXTS(texts);
    if (number > 0)
        json_literal(json, key, format_in(texts, "%.12g", number));
    else
        json_literal(json, key, number == 0 ? "0" : "null");
}

void json_bool(struct json *json, const char *key, bool value)
{
    json_literal(json, key, value ? "true" : "false");
}

void json_recurring(struct json *json, void (*write)(struct json *json, const void *value),
                    const void *value)
{
    struct json_member *member = &json->recent[(uintptr_t)value % JSON_RECENT_MEMBERS];
    if (member->value == value) {
        RESERVE(json->text, member->length); /* which may move the text */
        put_bytes(json, (const char *)json->text.items + member->start, member->length);
        return;
    }
    size_t start = json->text.count;
    size_t flushes = json->flushes;
    write(json, value);
    if (json->flushes == flushes)
        *member = (struct json_member){value, start, json->text.count - start};
}

void json_layers(struct json *json, const char *key, layer_set layers)
{
    unsigned broken_depth = json->broken_depth;
    json_array(json, key);
    json->broken_depth = 0;
    EACH_LAYER_DOWNWARDS(layer) {
        if (layers & (1U << layer))
            json_text(json, NULL, layer_key(layer));
    }
    json_end(json);
    json->broken_depth = broken_depth;
}
