/* The facts of a report's opening sentences (answer.h), as JSON. */
#ifndef IOLEDGER_TOOLS_RENDER_SUMMARY_JSON_H
#define IOLEDGER_TOOLS_RENDER_SUMMARY_JSON_H

#include "tools/render/json.h"
#include "views/overview.h"

/* Writes the member "summary" of a JSON report. */
void json_summary(struct json *json, const struct overview *overview);

#endif
