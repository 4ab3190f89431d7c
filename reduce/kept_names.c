#include "reduce/kept_names.h"

#include "base/sys.h"
#include "base/text.h"
#include "reduce/plan_directory.h"
#include "survey/plan.h"

#include <inttypes.h>

enum {
    LARGEST_FILE = 4 << 20
};

/* The file is this, followed by the texts. */
struct header {
    uint64_t stamp;
    uint64_t checksum;
};

/* Returns the text at `*at`, and moves past it. Past the end, all texts are empty. */
static const char *next_text(byte_array texts, size_t *at)
{
    if (*at >= texts.count)
        return "";
    const char *text = (const char *)texts.items + *at;
    *at += strlen(text) + 1;
    return text;
}

static uint64_t next_number(byte_array texts, size_t *at)
{
    return number_after(next_text(texts, at), "");
}

static void add_text(byte_array *texts, const char *text)
{
    append_bytes(texts, text, strlen(text) + 1);
}

static void load(struct kept_names *kept)
{
    byte_array file = {0};
    struct header header;
    if (plan_directory_read(kept->path, LARGEST_FILE, &file) && file.count > sizeof header &&
        !file.items[file.count - 1]) {
        memcpy(&header, file.items, sizeof header);
        struct span texts = {file.items + sizeof header, file.count - sizeof header};
        if (header.stamp == kept->stamp && header.checksum == fingerprint(texts.bytes, texts.size))
            append_bytes(&kept->texts, texts.bytes, texts.size);
    }
    free(file.items);
    for (size_t at = 0; at < kept->texts.count;) {
        uint64_t address = next_number(kept->texts, &at);
        map_intern(&kept->places, address, "", at);
        uint64_t left = 2 * next_number(kept->texts, &at);
        for (; left && at < kept->texts.count; left--)
            next_text(kept->texts, &at);
    }
}

struct kept_names kept_names_open(const char *directory, const char *path,
                                  const struct stat *status)
{
    struct stat command;
    if (!plan_directory_is_safe(directory) || stat("/proc/self/exe", &command) != 0)
        return (struct kept_names){0};
    /* A module that is built again keeps the name, so its new file replaces the old. */
    struct kept_names kept = {format_text("%s/names-%016" PRIx64, directory, hash_text(0, path)),
                              hash_pair(file_stamp(status), file_stamp(&command))};
    load(&kept);
    return kept;
}

bool kept_names_find(const struct kept_names *kept, uint64_t address, name_list *names,
                     text_store *texts)
{
    size_t at = map_get(&kept->places, address, "");
    if (at == MAP_ABSENT)
        return false;
    for (uint64_t left = next_number(kept->texts, &at); left && at < kept->texts.count; left--) {
        const char *function = format_in(texts, "%s", next_text(kept->texts, &at));
        const char *source = format_in(texts, "%s", next_text(kept->texts, &at));
        APPEND(*names, (struct site_name){function, source});
    }
    return true;
}

void kept_names_add(struct kept_names *kept, uint64_t address, name_list names)
{
    LOCAL_TEXTS(texts);
    if (!kept->path)
        return;
    add_text(&kept->texts, format_in(texts, "%" PRIu64, address));
    map_intern(&kept->places, address, "", kept->texts.count);
    add_text(&kept->texts, format_in(texts, "%zu", names.count));
    EACH(name, names) {
        add_text(&kept->texts, name->function);
        add_text(&kept->texts, name->source);
    }
    kept->has_new = true;
}

void kept_names_save(struct kept_names *kept)
{
    if (!kept->has_new || sizeof(struct header) + kept->texts.count > LARGEST_FILE)
        return;
    kept->has_new = false;
    struct header header = {kept->stamp, fingerprint(kept->texts.items, kept->texts.count)};
    byte_array file = {0};
    append_bytes(&file, &header, sizeof header);
    append_bytes(&file, kept->texts.items, kept->texts.count);
    plan_directory_write(kept->path, file.items, file.count);
    free(file.items);
}
