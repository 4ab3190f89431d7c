#include "views/workflow.h"

#include "base/text.h"
#include "records/words.h"
#include "views/pairing.h"

/* The bytes that one process moved at POSIX. UNKNOWN if it moved some that were not counted there.
 */
static uint64_t bytes_in_use(const struct file_use *use, enum direction direction)
{
    if (use->flags & (direction == WRITING ? FILE_MAPPED_SHARED : FILE_MAPPED))
        return UNKNOWN;
    uint64_t bytes = 0;
    bool is_seen = false;
    bool has_calls_above = false;
    enum table table;
    struct reader body;
    union row row;
    for (struct reader rows = use->rows; next_row(&rows, &table, &body);) {
        if (schema_of(table)->base != TABLE_ACCESS || !decode_row(body, table, &row))
            continue;
        is_seen |= row.access.layer == LAYER_POSIX;
        if (row.access.layer == LAYER_POSIX)
            bytes = known_sum(bytes, row.access.bytes[direction]);
        else
            has_calls_above |= row.access.calls[direction] != 0;
    }
    return has_calls_above && !is_seen ? UNKNOWN : bytes;
}

static int by_start(const void *a, const void *b)
{
    return order_of(((const struct file_user *)a)->started, ((const struct file_user *)b)->started);
}

user_list users_of(const struct profile *profile, const struct profile_file *file,
                   enum direction direction)
{
    user_list users = {0};
    struct map slots = {0};
    for (const struct file_use *use = file->uses; use < file->uses + file->use_count; use++) {
        const struct process_row *process = process_of(profile, use);
        uint64_t bytes = bytes_in_use(use, direction);
        if (!bytes)
            continue;
        size_t slot =
            file->use_count > 1 ? map_intern(&slots, 0, process->command.text, users.count) : 0;
        if (slot == users.count)
            APPEND(users, (struct file_user){process->command.text, .started = process->started});
        struct file_user *user = ITEM_AT(users, slot);
        user->bytes = known_sum(user->bytes, bytes);
        user->started = LESSER(user->started, process->started);
    }
    map_free(&slots);
    SORT(users, by_start);
    return users;
}

static void add_file(struct file_tally *tally, const struct profile_file *file)
{
    uint64_t bytes = file->posix.bytes[WRITING];
    if (!tally->files++ || bytes > tally->largest->posix.bytes[WRITING])
        tally->largest = file;
    tally->bytes = known_sum(tally->bytes, bytes);
}

struct file_fates fates_of(const struct report *report)
{
    struct file_fates fates = {0};
    /* Where some I/O went unseen, any file may have been read. */
    if (report->analysis->validation.states[LAYER_POSIX] != STATE_CAPTURED ||
        report->profile->participants.source || report->profile != &report->analysis->profile)
        return fates;
    EACH(file, report->profile->files) {
        if (!file_matters(file) || file->row.kind != FILE_REGULAR || !report_shows(report, file) ||
            !file->posix.bytes[WRITING])
            continue;
        user_list writers = users_of(report->profile, file, WRITING);
        user_list readers = users_of(report->profile, file, READING);
        bool is_removed = file->row.flags & FILE_REMOVED;
        if (!readers.count)
            add_file(is_removed ? &fates.wasted : &fates.unread, file);
        else if (is_removed && writers.count &&
                 !same_text(readers.items[readers.count - 1].command, writers.items->command))
            add_file(&fates.passed_on, file);
        free(writers.items);
        free(readers.items);
    }
    return fates;
}

static uint64_t start_of(const struct workflow_node *node)
{
    const user_list *users = &node->users[node->users[WRITING].count ? WRITING : READING];
    return users->items->started;
}

static int by_first_user(const void *a, const void *b)
{
    int order = order_of(start_of(a), start_of(b));
    return order ? order
                 : strcmp(((const struct workflow_node *)a)->first->row.path.text,
                          ((const struct workflow_node *)b)->first->row.path.text);
}

enum {
    MOST_COMMANDS = 24
};

/* The names that a job's commands have in its graph, each of which leaves out more than the last.
 */
enum naming {
    BY_WHOLE_COMMAND,
    WITHOUT_NUMBERS,
    BY_PROGRAM,
    BY_FIRST_PROGRAMS,
};

struct command_names {
    text_store *texts;
    enum naming naming;
    struct map names; /* each name's address */
};

static const char *name_in_graph(struct command_names *all, const char *command)
{
    LOCAL_TEXTS(texts);
    const char *name = command;
    int program = (int)strcspn(command, " ");
    if (all->naming == WITHOUT_NUMBERS)
        name =
            format_in(texts, "%.*s%s", program, command, without_numbers(texts, command + program));
    if (all->naming >= BY_PROGRAM)
        name = format_in(texts, "%.*s ...", program, command);
    size_t known = map_get(&all->names, 0, name);
    if (known != MAP_ABSENT)
        return (const char *)known;
    if (all->names.count >= MOST_COMMANDS)
        return NULL;
    name = format_in(all->texts, "%s", name);
    map_intern(&all->names, 0, name, (size_t)name);
    return name;
}

/* Gives the users their names in the graph, and joins those that get the same. False if there are
 * too many names. */
static bool rename_users(struct command_names *all, user_list *users)
{
    size_t kept = 0;
    EACH(user, *users) {
        const char *name = name_in_graph(all, user->command);
        if (!name && all->naming != BY_FIRST_PROGRAMS)
            return false;
        name = name ? name : "(other programs)";
        struct file_user *same = users->items;
        while (same < users->items + kept && same->command != name)
            same++;
        if (same < users->items + kept)
            same->bytes = known_sum(same->bytes, user->bytes);
        else
            users->items[kept++] = (struct file_user){name, user->bytes, user->started};
    }
    users->count = kept;
    return true;
}

/* False if there are too many names. */
static bool gather_nodes(node_list *nodes, struct command_names *names, const struct report *report)
{
    struct map slots = {0};
    bool has_room = true;
    EACH(file, report->profile->files) {
        if (!file_matters(file) || !report_shows(report, file) || !has_room)
            continue;
        struct workflow_node own = {file, 1};
        uint64_t key = 0;
        for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
            own.users[direction] = users_of(report->profile, file, direction);
            has_room &= rename_users(names, &own.users[direction]);
            EACH(user, own.users[direction])
                key = hash_text(hash_pair(key, direction), user->command);
        }
        if (!own.users[READING].count && !own.users[WRITING].count)
            continue;
        size_t slot = map_intern(&slots, key, "", nodes->count);
        if (slot == nodes->count) {
            APPEND(*nodes, own);
            continue;
        }
        struct workflow_node *sum = ITEM_AT(*nodes, slot);
        sum->files++;
        for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
            for (size_t i = 0; i < own.users[direction].count; i++) {
                uint64_t *bytes = &ITEM_AT(sum->users[direction], i)->bytes;
                *bytes = known_sum(*bytes, own.users[direction].items[i].bytes);
            }
            free(own.users[direction].items);
        }
    }
    map_free(&slots);
    return has_room;
}

node_list workflow_nodes(text_store *texts, const struct report *report)
{
    for (enum naming naming = 0;; naming++) {
        node_list nodes = {0};
        struct command_names names = {texts, naming};
        bool has_room = gather_nodes(&nodes, &names, report);
        map_free(&names.names);
        if (has_room) {
            SORT(nodes, by_first_user);
            return nodes;
        }
        nodes_free(&nodes);
    }
}

const char *node_text(text_store *texts, const struct workflow_node *node)
{
    const char *path = node->first->row.path.text;
    return node->files == 1
               ? path
               : format_in(texts, "%s and %s more", path, count_text(texts, node->files - 1));
}

void nodes_free(node_list *nodes)
{
    EACH(node, *nodes) {
        free(node->users[READING].items);
        free(node->users[WRITING].items);
    }
    free(nodes->items);
}
