#include "tools/command.h"
#include "tools/render/verdict_output.h"
#include "tools/render/words.h"

enum {
    FINDINGS_IN_TEXT = 20
};

static void print_json(const struct study *study, attachment_counts attachments)
{
    struct json json = json_document(stdout, 3);
    json_verdict(&json, &study->verdict);
    json_bool(&json, "complete", roster_is_complete(&study->profile.roster));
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

static void print_text(const struct study *study, attachment_counts attachments)
{
    for (enum layer layer = LAYERS; layer-- > 0;)
        printf("%s\n", layer_line(&study->profile, &study->verdict, layer));
    puts(attachments.count ? "\nfound in the job:" : "");
    for (size_t i = 0; i < LESSER(attachments.count, FINDINGS_IN_TEXT); i++)
        print_attachment(stdout, &attachments.items[i].row);
    print_findings(stdout, &study->verdict, FINDINGS_IN_TEXT);
    print_wrapped(stdout, "\n", 0, verdict_sentence(&study->profile, &study->verdict));
}

static int run(struct invocation *invocation)
{
    struct study study;
    if (!study_open(&study, invocation->words[0]))
        return STATUS_ERROR;
    attachment_counts attachments = count_attachments(&study.profile);
    (option(invocation, "json") ? print_json : print_text)(&study, attachments);
    int status = verdict_is_clean(&study.verdict) ? 0 : STATUS_FOUND_FAULT;
    free(attachments.items);
    study_close(&study);
    return status;
}

const struct command check_command = {
    "check",
    "[--json] LOG",
    "say whether any layer was missed, why, and what to do",
    "Holds the counters against witnesses that depend on no hook: the kernel's byte counts, file "
    "sizes and signatures, what the programs "
    "contain, and the ranks that the launcher started. Each layer is captured, unused, partial or "
    "missed, and each finding has its evidence and a fix.",
    "0; 1 if a layer is partial or missed; 2 on error.",
    1,
    1,
    {{"json", NULL, "as JSON"}},
    run,
};
