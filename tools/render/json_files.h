/* Writing a report's files into a JSON array, on several processors if they are many. */
#ifndef IOLEDGER_TOOLS_RENDER_JSON_FILES_H
#define IOLEDGER_TOOLS_RENDER_JSON_FILES_H

#include "tools/render/json.h"
#include "views/report.h"

/* Writes one file as a member of the array. It may run on several threads at once. */
typedef void file_writer(struct json *json, const struct report *report,
                         const struct summary *summary);

/* Summarises each file and writes it, in the order of the list. */
void json_files(struct json *json, const struct report *report, file_list files,
                file_writer *write);

#endif
