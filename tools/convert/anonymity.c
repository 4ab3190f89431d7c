#include "tools/convert/anonymity.h"

#include "base/map.h"
#include "base/sys.h"
#include "base/text.h"
#include "job/launchers.h"

/* The columns that hold hashes of names, against which a guess could be checked. */
static const char hashed_codes[] =
    "process.id process.job process.step child.step file.identity generation.identity "
    "file.volume *.stack frame.source_hash trial.finding";

static const char kept_endings[] = ".c .cc .cpp .cxx .h .hpp .f .F .f90 .F90 .py .h5 .nc .so";
/* The libraries' own terms for types, filters and the values of hints. Only these are kept, since
 * users can name such things too. */
static const char kept_terms[] =
    "byte,char,short,int,float,double,ubyte,ushort,uint,int64,uint64,string,"
    "deflate,shuffle,fletcher32,szip,nbit,scaleoffset,lzf,bzip2,blosc,"
    "enable,disable,automatic,true,false,ompio,romio,vulcan";

struct mask {
    uint64_t salt;
    struct map names;
    struct map codes;
    struct map roles; /* each file's role plus 1, by where a process's rows for it begin */
    text_store texts; /* the map of names borrows them */
};

/* Replaces one component of a path by a number. Launchers keep their names, by which the copy is
 * later analysed, and a common ending stays. */
static const char *masked_name(struct mask *mask, text_store *texts, const char *name)
{
    if (!name[0] || is_launcher(name))
        return name;
    size_t number = map_get(&mask->names, 0, name);
    if (number == MAP_ABSENT)
        number =
            map_intern(&mask->names, 0, format_in(&mask->texts, "%s", name), mask->names.count);
    const char *ending = strrchr(name, '.');
    return format_in(texts, "n%zu%s", number,
                     ending && matches_any(kept_endings, ' ', ending) ? ending : "");
}

static const char *masked_path(struct mask *mask, text_store *texts, const char *path,
                               size_t length)
{
    const char *masked = "";
    path = format_in(texts, "%.*s", (int)length, path);
    for (const char *part = path; part; part = next_item(part, '/')) {
        const char *name = format_in(texts, "%.*s", (int)strcspn(part, "/"), part);
        masked = format_in(texts, "%s%s%s", masked, part == path ? "" : "/",
                           masked_name(mask, texts, name));
    }
    return masked;
}

static const char *masked_command(struct mask *mask, text_store *texts, const char *command)
{
    size_t length = strcspn(command, " ");
    const char *program = masked_path(mask, texts, command, length);
    if (!command[length])
        return program;
    /* A launcher that started no ranks must not look like one whose ranks were lost. */
    if (is_launcher(program) && !starts_a_launch(program, command))
        return format_in(texts, "%s --version", program);
    return format_in(texts, "%s ...", program);
}

/* Whether the term is one of the libraries' own, and so may be kept. */
static bool is_a_librarys_term(const char *term)
{
    bool is_numeric = !term[strspn(term, "0123456789*:kMG")];
    if (is_numeric || matches_any(kept_terms, ',', term))
        return true;
    /* A filter without a name is spelled as "filter 307". */
    if (starts_with(term, "filter "))
        return is_whole_number(term + strlen("filter "));
    /* A type may be spelled as "8-byte float". */
    const char *rest = term + strspn(term, "0123456789");
    return rest > term && starts_with(rest, "-byte ") &&
           matches_any("integer float time string bitfield opaque compound reference enum "
                       "variable-length array complex type",
                       ' ', rest + strlen("-byte "));
}

static const char *masked_terms(struct mask *mask, text_store *texts, const char *list)
{
    const char *masked = "";
    for (const char *item = list; item; item = next_item(item, ',')) {
        const char *start = item + strspn(item, " ");
        const char *term = format_in(texts, "%.*s", (int)strcspn(start, ","), start);
        if (!is_a_librarys_term(term))
            term = masked_path(mask, texts, term, strlen(term));
        masked = format_in(texts, "%s%s%s", masked, item == list ? "" : ", ", term);
    }
    return masked;
}

static const char *masked_source(struct mask *mask, text_store *texts, const char *source)
{
    const char *line = strrchr(source, ':');
    if (!line || !is_whole_number(line + 1))
        line = strchr(source, '\0');
    return format_in(texts, "%s%s", masked_path(mask, texts, source, (size_t)(line - source)),
                     line);
}

static const char *masked_text(struct mask *mask, text_store *texts, enum privacy privacy,
                               const char *text)
{
    switch (privacy) {
    case PRIVACY_NAME:
        return masked_path(mask, texts, text, strlen(text));
    case PRIVACY_SOURCE:
        return masked_source(mask, texts, text);
    case PRIVACY_COMMAND:
        return masked_command(mask, texts, text);
    case PRIVACY_TERMS:
        return masked_terms(mask, texts, text);
    case PRIVACY_PUBLIC:
        return text;
    case PRIVACY_PROSE:
        break;
    }
    return "";
}

/* Replaces a hash by a number. The salt keeps two jobs' copies from sharing keys. The lowest bit
 * stays, because in a step's key it has a meaning. */
static uint64_t masked_code(struct mask *mask, uint64_t code)
{
    if (!code)
        return 0;
    uint64_t number = map_intern(&mask->codes, code, "", mask->codes.count + 1);
    return (mask->salt + number) << 1 | (code & 1);
}

static void put_masked(struct mask *mask, byte_array *out, enum table table, union row *row)
{
    LOCAL_TEXTS(texts);
    const struct table_schema *schema = schema_of(table);
    bool is_pool = table == TABLE_FILE && row->file.kind == FILE_POOL;
    for (size_t i = 0; i < schema->column_count && !is_pool; i++) {
        const struct column *column = &schema->columns[i];
        union cell *cell = &row->cells[i];
        if (column->unit == UNIT_TEXT && cell->text[0])
            cell->text = masked_text(mask, texts, column->privacy, cell->text);
        else if (column->unit == UNIT_CODE &&
                 matches_any(hashed_codes, ' ',
                             format_in(texts, "%s.%s", schema->name, column->name)))
            cell->number = masked_code(mask, cell->number);
    }
    if (table == TABLE_SUBMISSION)
        row->submission.uid = UNKNOWN;
    put_row(out, table, row);
}

struct log anonymous_copy(const struct profile *profile)
{
    struct mask mask = {hash_pair(profile->participants.started, 0) >> 24};
    struct log copy = {0};
    /* Roles depend on names, so the copy must carry those that the original's files had. */
    EACH(file, profile->files) {
        for (size_t i = 0; i < file->use_count; i++)
            map_intern(&mask.roles, (uintptr_t)file->uses[i].rows.at, "", file->role + 1);
    }
    EACH(process, profile->log->processes) {
        byte_array out = {0};
        struct reader rows = process->rows;
        enum table table;
        struct reader body;
        union row row;
        while (next_row(&rows, &table, &body) && decode_row(body, table, &row)) {
            size_t role = map_get(&mask.roles, (uintptr_t)rows.at, "");
            if (table == TABLE_FILE && role != MAP_ABSENT)
                row.file.role = role;
            put_masked(&mask, &out, table, &row);
        }
        log_add_process(&copy, out);
    }
    map_free(&mask.names);
    map_free(&mask.codes);
    map_free(&mask.roles);
    text_store_free(&mask.texts);
    return copy;
}
