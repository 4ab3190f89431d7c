/* Showing the libraries that were found in a job or a program, and how each was hooked. */
#ifndef IOLEDGER_TOOLS_RENDER_ATTACHMENTS_H
#define IOLEDGER_TOOLS_RENDER_ATTACHMENTS_H

#include "model/profile.h"
#include "tools/render/json.h"

/* How a layer was hooked in one file by one route, and in how many processes. */
struct attachment_count {
    struct attachment_row row;
    uint64_t processes;
};
typedef ARRAY(struct attachment_count) attachment_counts;
attachment_counts count_attachments(const struct profile *profile);
void print_attachment(FILE *stream, const struct attachment_row *attachment);
/* Lists each library and version once, however many files hold it, up to `limit` libraries. */
void print_attachments(FILE *stream, attachment_counts attachments, size_t limit);
void json_attachment(struct json *json, const struct attachment_row *attachment);

#endif
