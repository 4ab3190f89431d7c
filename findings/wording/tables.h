/* The tables that findings are worded from, and the syntax of their templates.
 *
 *   {name}             a figure, as its type is usually written; or the finding's path or dataset
 *   {name:filter}      the same through a filter, such as plain or quoted: see wording.c
 *   {name:one/many}    a count with its noun: "1 rank", "2 ranks"
 *   {@key}             a phrase, which is a template too, and may have a filter
 *   {@key.name}        the phrase "key.VALUE", where VALUE is the text of the figure `name`
 *   [?name:yes|no]     `yes` if the figure is there and is not 0, false or empty; "|no" is optional
 *
 * Any other brace or bracket stands for itself. An entry with a NULL key ends a table. */
#ifndef IOLEDGER_FINDINGS_WORDING_TABLES_H
#define IOLEDGER_FINDINGS_WORDING_TABLES_H

#include "findings/finding.h"

struct wording {
    const char *key; /* a finding's id, or "ID/CAUSE" */
    const char *evidence;
    const char *fix;
};

struct phrase {
    const char *key;
    const char *text; /* for C, and for the other languages where theirs is NULL */
    const char *fortran;
    const char *python;
};

/* A layer defines KEY_wording in KEY.c, in this folder. It may leave out any member, or the file.
 */
struct layer_wording {
    const struct wording *findings; /* those that the layer's own rules make */
    const struct phrase *phrases;   /* that those use */
    /* How to put each change to a program that calls this layer. For such a program these take the
     * place of the general phrases with the same keys. */
    const struct phrase *changes;
};

extern const struct layer_wording *const layer_wordings[LAYERS];

/* How to put each change to the user of a library or program that makes the calls for them. These
 * take the place of a layer's. A key that is a finding's id stands for that finding's whole fix. A
 * key of the form KEY/LAYER comes first where the tool calls that layer. */
struct tool_wording {
    const char *names; /* patterns; NULL ends the table */
    const struct phrase *changes;
};
extern const struct tool_wording tool_wordings[];

/* The wording that belongs to no one layer. */
extern const struct layer_wording capture_wording, failure_wording, advice_wording;

#endif
