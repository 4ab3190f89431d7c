/* Writing JSON as a stream, so that a report of any size needs no memory in proportion.
 *
 * Each function writes one member, with the commas and indentation before it. `key` is NULL inside
 * an array. UNKNOWN becomes null. A
 * byte that is not UTF-8 becomes the four characters \xNN. */
#ifndef IOLEDGER_TOOLS_RENDER_JSON_H
#define IOLEDGER_TOOLS_RENDER_JSON_H

#include "records/schema.h"

#include <stdio.h>

enum {
    JSON_SCHEMA_VERSION = 1,
    JSON_RECENT_MEMBERS = 31,
};

struct json {
    FILE *stream;    /* NULL in a piece */
    byte_array text; /* what has not yet gone to the stream */
    /* Set this while the keys are texts that never change or go away. They are then remembered by
     * address. */
    bool has_lasting_keys;
    struct known_key *keys;
    unsigned broken_depth; /* what is deeper than this goes on one line */
    unsigned depth;
    bool has_members;
    char closers[16];
    /* Members that are still in `text`, for json_recurring(). */
    struct json_member {
        const void *value;
        size_t start;
        size_t length;
    } recent[JSON_RECENT_MEMBERS];
    size_t flushes;
};

/* Opens the top-level object, with its "schema". json_end() closes it, and only then is all of it
 * in the stream. */
struct json json_document(FILE *stream, unsigned broken_depth);

/* A piece is a run of an array's members that is written apart, perhaps by another thread, and then
 * added to the document. json_begin_piece() empties one, which may be all zeros, for the array that
 * is open in `json`. */
void json_begin_piece(struct json *piece, const struct json *json);
void json_add_piece(struct json *json, const struct json *piece);
void json_free_piece(struct json *piece);

void json_object(struct json *json, const char *key);
void json_array(struct json *json, const char *key);
void json_end(struct json *json);

void json_text(struct json *json, const char *key, const char *text);       /* NULL is null */
void json_known_text(struct json *json, const char *key, const char *text); /* "" is null too */
void json_number(struct json *json, const char *key, uint64_t number);
void json_cell(struct json *json, const char *key, enum unit unit, uint64_t value);
void json_signed(struct json *json, const char *key, int64_t number);
void json_seconds(struct json *json, const char *key, uint64_t nanoseconds);
void json_real(struct json *json, const char *key, double number); /* negative is null */
void json_bool(struct json *json, const char *key, bool value);
void json_literal(struct json *json, const char *key, const char *literal);

/* Has `write` write one member from `value`, or copies what it wrote from that address a short
 * while ago. So the value must not change, and the member must always stand at the same depth,
 * after another. */
void json_recurring(struct json *json, void (*write)(struct json *json, const void *value),
                    const void *value);

/* An array of the keys of the layers whose bits are set. */
void json_layers(struct json *json, const char *key, layer_set layers);

#endif
