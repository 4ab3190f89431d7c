/* The manual pages, the bash completion and the counter reference, from the tables that the program
 * itself runs on. The build calls this. */
#include "records/schema.h"
#include "tools/command.h"

static void put_roff(const char *text)
{
    for (bool is_code = false; *text; text++) {
        if (*text == '`')
            fputs((is_code = !is_code) ? "\\fB" : "\\fR", stdout);
        else if (*text == '-' || *text == '\\')
            fputs(*text == '-' ? "\\-" : "\\e", stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void print_command_page(const struct command *command)
{
    printf(".TH IOLEDGER-%s 1 \"\" \"ioledger " IOLEDGER_VERSION
           "\"\n.SH NAME\nioledger\\-%s \\- %s\n.SH SYNOPSIS\n.B ioledger %s\n",
           command->name, command->name, command->summary, command->name);
    put_roff(command->synopsis);
    puts(".SH DESCRIPTION");
    put_roff(command->description);
    for (const struct option_spec *spec = command->options; spec->name; spec++) {
        fputs(spec == command->options ? ".SH OPTIONS\n.TP\n" : ".TP\n", stdout);
        if (spec->letter)
            printf("\\fB\\-%c\\fR, ", spec->letter);
        printf("\\fB\\-\\-%s\\fR \\fI%s\\fR\n", spec->name, spec->value ? spec->value : "");
        put_roff(spec->help);
    }
    puts(".SH EXIT STATUS");
    put_roff(command->statuses);
    puts(".SH SEE ALSO\n.BR ioledger (1)");
}

static void print_main_page(void)
{
    puts(".TH IOLEDGER 1 \"\" \"ioledger " IOLEDGER_VERSION
         "\"\n.SH NAME\nioledger \\- profile I/O at the HDF5, MPI\\-IO and POSIX layers\n"
         ".SH SYNOPSIS\n.B ioledger run \\-\\- mpiexec \\-n 4 ./app\n.br\n.B ioledger report "
         "app\\-*.iol\n.SH DESCRIPTION\n"
         "Gives bytes and time per file at each layer however the program was linked, shows that "
         "the layers add up, and says which layer it missed, why, and "
         "what to do. The guides and the environment variables are in share/doc/ioledger.\n.SH "
         "COMMANDS");
    for (const struct command *const *command = commands; *command; command++) {
        if ((*command)->summary)
            printf(".TP\n.BR ioledger\\-%s (1)\n%s\n", (*command)->name, (*command)->summary);
    }
}

static void print_completion(void)
{
    fputs("# shellcheck shell=bash\n_ioledger() {\n    local choices=\n    case "
          "\"$COMP_CWORD:${COMP_WORDS[1]}\" in\n    1:*) choices=\"--help --version",
          stdout);
    for (const struct command *const *command = commands; *command; command++) {
        if ((*command)->summary)
            printf(" %s", (*command)->name);
    }
    puts("\" ;;");
    for (const struct command *const *command = commands; *command; command++) {
        printf("    *:%s) choices=\"--help", (*command)->name);
        for (const struct option_spec *spec = (*command)->options; spec->name; spec++)
            printf(" --%s", spec->name);
        puts("\" ;;");
    }
    puts("    esac\n    local word=${COMP_WORDS[COMP_CWORD]}\n    case \"${COMP_WORDS[COMP_CWORD - "
         "1]}\" in\n"
         "    --layer | --disable) choices=\"hdf5 mpiio posix\" ;;\n    --attach) choices=\"entry "
         "imports\" ;;\n"
         "    *) [[ $COMP_CWORD == 1 || $word == -* ]] || choices= ;;\n    esac\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$word\")\n}\ncomplete -o "
         "default -F _ioledger ioledger");
}

static void print_counter(const struct column *column)
{
    static const char *const units[] = {
        "count", "bytes", "code", "text", "seconds", "seconds from the start", "date"};
    static const char *const rules[] = {"key", "sum", "least", "greatest", "any bit", "last"};
    printf("| `%s`", column->name);
    if (column->span > 1)
        printf(column->span == 2 ? ", `%s`" : " to `%s`", column[column->span - 1].name);
    printf(" | %s | %s | ", units[column->unit], rules[column->rule]);
    for (enum layer layer = LAYERS; column->layers != ALL_LAYERS && layer-- > 0;) {
        if (column->layers & (1U << layer))
            printf("%s%s", layer_title(layer),
                   column->layers & ((1U << layer) - 1) ? " and " : " only. ");
    }
    printf("%s |\n", column->description);
}

static void print_counters(void)
{
    puts("# Counters\n\nGenerated from `records/tables.def` by `ioledger manual counters`. Every "
         "number has 64 bits. The\n"
         "`access`, `dataset`, `site` and `hint` names are the keys of `report --json`, `--csv` "
         "and `--counters`.\n"
         "Codes are listed in `records/rows.h`. A size class includes its upper bound, and 1k is "
         "1,024.");
    for (enum table table = 0; table < TABLES; table++) {
        const struct table_schema *schema = schema_of(table);
        printf("\n## %s\n\n%s\n\n| Name | Unit | Merge | Meaning |\n|---|---|---|---|\n",
               schema->name, schema->description);
        for (size_t i = 0; i < schema->column_count; i += schema->columns[i].span)
            print_counter(&schema->columns[i]);
    }
}

static int run(struct invocation *invocation)
{
    const char *subject = invocation->words[0];
    void (*print)(void) = same_text(subject, "ioledger")     ? print_main_page
                          : same_text(subject, "completion") ? print_completion
                          : same_text(subject, "counters")   ? print_counters
                                                             : NULL;
    if (print) {
        print();
        return 0;
    }
    for (const struct command *const *command = commands; *command; command++) {
        if ((*command)->summary && same_text((*command)->name, subject)) {
            print_command_page(*command);
            return 0;
        }
    }
    return complain("there is no manual for '%s'", subject);
}

const struct command manual_command = {
    "manual",
    "(ioledger | COMMAND | completion | counters)",
    NULL,
    "Prints a manual page, the bash completion or the counter reference.",
    "0; 2 on error.",
    1,
    1,
    {{NULL}},
    run,
};
