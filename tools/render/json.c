#include "tools/render/json.h"

#include "tools/render/words.h"

#include <inttypes.h>

/* Most texts here are a few bytes long, and for those this is quicker than fputs(). */
static void put_plain(FILE *stream, const char *text)
{
    for (; *text; text++)
        putc_unlocked(*text, stream);
}

static void put_string(FILE *stream, const char *text)
{
    putc_unlocked('"', stream);
    while (*text) {
        if (*text >= ' ' && *text < 0x7f && *text != '"' && *text != '\\') {
            putc_unlocked(*text++, stream);
            continue;
        }
        bool is_control = false;
        size_t length = character_at(text, &is_control);
        unsigned byte = (unsigned char)*text;
        if (!length) {
            fprintf(stream, "\\\\x%02x", byte);
            length = 1;
        } else if (is_control) {
            unsigned code = length == 1 ? byte : byte & (0x7fU >> length);
            for (size_t i = 1; i < length; i++)
                code = code << 6 | ((unsigned char)text[i] & 0x3fU);
            fprintf(stream, "\\u%04x", code);
        } else {
            if (byte == '"' || byte == '\\')
                putc_unlocked('\\', stream);
            fwrite_unlocked(text, 1, length, stream);
        }
        text += length;
    }
    putc_unlocked('"', stream);
}

static void break_line(const struct json *json, unsigned depth)
{
    putc_unlocked('\n', json->stream);
    for (unsigned i = 0; i < 2 * depth; i++)
        putc_unlocked(' ', json->stream);
}

static void begin_member(struct json *json, const char *key)
{
    if (json->has_members)
        putc_unlocked(',', json->stream);
    if (json->depth && json->depth <= json->broken_depth)
        break_line(json, json->depth);
    else if (json->has_members)
        putc_unlocked(' ', json->stream);
    json->has_members = true;
    if (key) {
        putc_unlocked('"', json->stream);
        fputs_unlocked(key, json->stream);
        put_plain(json->stream, "\": ");
    }
}

void json_literal(struct json *json, const char *key, const char *literal)
{
    begin_member(json, key);
    put_plain(json->stream, literal);
}

static void open_with(struct json *json, const char *key, const char *opener, char closer)
{
    json_literal(json, key, opener);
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
    if (json->has_members && json->depth <= json->broken_depth)
        break_line(json, json->depth - 1);
    putc_unlocked(json->closers[--json->depth], json->stream);
    json->has_members = true;
    if (!json->depth)
        putc_unlocked('\n', json->stream);
}

struct json json_document(FILE *stream, unsigned broken_depth)
{
    struct json json = {stream, broken_depth};
    json_object(&json, NULL);
    json_number(&json, "schema", JSON_SCHEMA_VERSION);
    return json;
}

void json_text(struct json *json, const char *key, const char *text)
{
    json_literal(json, key, text ? "" : "null");
    if (text)
        put_string(json->stream, text);
}

void json_cell(struct json *json, const char *key, enum unit unit, uint64_t value)
{
    char buffer[32];
    bool is_null = value == UNKNOWN || (unit == UNIT_INSTANT && !value);
    json_literal(json, key, is_null ? "null" : exact_text(unit, value, buffer));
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
