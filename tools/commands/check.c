/* `ioledger check`: says whether a log has all of its job's I/O.
 *
 * It prints the validation that validate/ makes of every log, with the libraries that were found in
 * the job, and turns the result into an exit status for scripts. */
#include "tools/command.h"
#include "tools/render/attachments.h"
#include "tools/render/validation_output.h"
#include "tools/render/words.h"

enum {
    FINDINGS_IN_TEXT = 20
};

static void print_json(const struct analysis *analysis, attachment_counts attachments)
{
    struct json json = json_document(stdout, 3);
    json_validation(&json, &analysis->validation);
    json_bool(&json, "complete", participants_is_complete(&analysis->profile.participants));
    json_array(&json, "attachments");
    EACH(attachment, attachments) {
        json_object(&json, NULL);
        json_attachment(&json, &attachment->row);
        json_number(&json, "processes", attachment->processes);
        json_end(&json);
    }
    json_end(&json);
    json_end(&json);
}

static void print_text(const struct analysis *analysis, attachment_counts attachments)
{
    LOCAL_TEXTS(texts);
    print_layer_lines(stdout, "", analysis);
    if (attachments.count)
        puts("\nfound in the job:");
    print_attachments(stdout, attachments, FINDINGS_IN_TEXT);
    print_findings(stdout, &analysis->validation, FINDINGS_IN_TEXT);
    print_wrapped(stdout, "\n", 0,
                  validation_sentence(texts, &analysis->profile, &analysis->validation));
}

static int run(struct invocation *invocation)
{
    struct analysis analysis;
    if (!open_log(&analysis, invocation->words[0]))
        return STATUS_ERROR;
    attachment_counts attachments = count_attachments(&analysis.profile);
    (option(invocation, "json") ? print_json : print_text)(&analysis, attachments);
    int status = validation_is_clean(&analysis.validation) ? 0 : STATUS_FOUND_FAULT;
    free(attachments.items);
    analysis_close(&analysis);
    return status;
}

const struct command check_command = {
    "check",
    "[--json] LOG",
    "say whether any layer was missed, why, and what to do",
    "Compares the profiler's counts with independent evidence: the kernel's byte counts, the "
    "files' sizes and format signatures, the libraries that the programs contain, and the ranks "
    "that the launcher started. Each layer is captured, unused, partial or missed, and each "
    "finding has its evidence and a fix.",
    "0; 1 if a layer is partial or missed; 2 on error.",
    1,
    1,
    {{"json", NULL, "as JSON"}},
    run,
    {{"See whether all of the I/O was counted", "ioledger check app.iol"},
     {"Stop a script if it was not, and keep the reasons",
      "ioledger check --json app.iol > check.json || exit"}},
};
