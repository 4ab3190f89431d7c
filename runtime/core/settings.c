#include "runtime/core/settings.h"

#include "base/text.h"
#include "runtime/core/runtime.h"

struct settings settings = {.memory_limit = UINT64_C(2) << 30};

static void warn_of(const char *name, const char *expected)
{
    char message[256];
    struct text text = TEXT_IN(message);
    TEXT_ADD(&text, name, " is ignored: it must be ", expected);
    runtime_warn(message, 0);
}

static const char *text_setting(char *const *environment, const char *name)
{
    const char *value = environment_value(environment, name);
    return value ? runtime_copy_text(value) : NULL;
}

static void read_size(char *const *environment, const char *name, uint64_t *size)
{
    const char *value = environment_value(environment, name);
    uint64_t parsed = 0;
    if (value && parse_size(value, &parsed))
        *size = parsed;
    else if (value)
        warn_of(name, "a number, with k, M or G if you like");
}

/* Reads a variable that has two possible values. True for the second; the first is the default. */
static bool choice(char *const *environment, const char *name, const char *first,
                   const char *second)
{
    const char *value = environment_value(environment, name);
    if (value && !same_text(value, first) && !same_text(value, second)) {
        char expected[64];
        struct text text = TEXT_IN(expected);
        TEXT_ADD(&text, first, " or ", second);
        warn_of(name, expected);
    }
    return value && same_text(value, second);
}

static unsigned read_disabled(const char *list)
{
    unsigned disabled = 0;
    for (enum layer layer = 0; list && layer < LAYERS; layer++)
        disabled |= (unsigned)matches_any(list, ',', layer_key(layer)) << layer;
    if (list && !disabled)
        warn_of("IOLEDGER_DISABLE", "a list of layers, with commas");
    return disabled;
}

void settings_read(char *const *environment)
{
    if (environment_value(environment, "IOLEDGER_QUIET"))
        settings.is_quiet = choice(environment, "IOLEDGER_QUIET", "0", "1");
    else
        settings.is_quiet = environment_value(environment, "IOLEDGER_LOG_PATTERN") != NULL;
    const char *preload = environment_value(environment, "LD_PRELOAD");
    settings.is_under_valgrind = preload && strstr(preload, "/vgpreload_core");
    settings.imports_chosen = choice(environment, "IOLEDGER_ATTACH", "entry", "imports");
    settings.system_clock_chosen = choice(environment, "IOLEDGER_CLOCK", "cycles", "system");
    settings.unwinds = choice(environment, "IOLEDGER_UNWIND", "0", "1");
    settings.searches = !choice(environment, "IOLEDGER_SEARCH", "1", "0");
    settings.disabled = read_disabled(environment_value(environment, "IOLEDGER_DISABLE"));
    read_size(environment, "IOLEDGER_MEMORY", &settings.memory_limit);
    read_size(environment, "IOLEDGER_TRACE", &settings.trace_limit);
    read_size(environment, "IOLEDGER_RECORD", &settings.record_limit);
    settings.include = text_setting(environment, "IOLEDGER_INCLUDE");
    settings.exclude = text_setting(environment, "IOLEDGER_EXCLUDE");
    settings.symbol_files = text_setting(environment, "IOLEDGER_SYMBOLS");
    settings.hints = text_setting(environment, "IOLEDGER_HINT_LIST");
}
