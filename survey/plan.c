#include "survey/plan.h"

#include "base/sys.h"
#include "survey/debug_file.h"

/* A plan as it is stored. It ends after the last definition that the survey uses. */
struct plan {
    uint64_t checksum; /* covers everything after this member */
    uint64_t stamp;
    struct survey survey;
};

_Static_assert(sizeof(struct plan) < LARGEST_PLAN, "raise LARGEST_PLAN");

uint64_t file_stamp(const struct stat *status)
{
    const uint64_t facts[] = {status->st_dev,
                              status->st_ino,
                              (uint64_t)status->st_size,
                              (uint64_t)status->st_mtim.tv_sec,
                              (uint64_t)status->st_mtim.tv_nsec,
                              (uint64_t)status->st_ctim.tv_sec,
                              (uint64_t)status->st_ctim.tv_nsec};
    return fingerprint(facts, sizeof facts);
}

static size_t used_size(const struct survey *survey)
{
    return offsetof(struct survey, definitions) + survey->count * sizeof *survey->definitions;
}

static size_t size_of(const struct plan *plan)
{
    return offsetof(struct plan, survey) + used_size(&plan->survey);
}

static uint64_t checksum_of(const struct plan *plan)
{
    return fingerprint(&plan->stamp, size_of(plan) - offsetof(struct plan, stamp));
}

size_t plan_encode(void *bytes, const struct survey *survey, uint64_t stamp)
{
    struct plan *plan = bytes;
    plan->stamp = stamp;
    memcpy(&plan->survey, survey, used_size(survey));
    plan->checksum = checksum_of(plan);
    return size_of(plan);
}

bool plan_decode(struct survey *survey, struct span bytes, uint64_t stamp)
{
    const struct plan *plan = (const struct plan *)bytes.bytes;
    if (bytes.size < offsetof(struct plan, survey.definitions) ||
        plan->survey.count > MOST_DEFINITIONS || bytes.size != size_of(plan) ||
        plan->stamp != stamp || plan->checksum != checksum_of(plan))
        return false;
    memcpy(survey, &plan->survey, used_size(&plan->survey));
    return true;
}

static bool has_symbols_now(const struct plan_request *request)
{
    struct elf module;
    struct elf debug = {0};
    char found[1];
    struct text path = TEXT_IN(found);
    bool has_symbols = false;
    if (elf_open(&module, request->path) == ELF_SOUND)
        has_symbols = debug_file_open(&debug, &module, request->path, request->symbol_files, &path);
    elf_close(&debug);
    elf_close(&module);
    return has_symbols;
}

bool plan_load(struct survey *survey, const char *kept, const struct plan_request *request,
               uint64_t stamp)
{
    struct stat status = {0};
    int fd = sys_open(kept, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return false;
    SYS(fstat, fd, &status);
    struct span plan = {NULL, (size_t)status.st_size};
    /* The file is mapped, because a read would show in the kernel's count of the process's I/O. */
    if (is_users_alone(&status))
        plan.bytes = sys_map(NULL, plan.size, PROT_READ, MAP_PRIVATE, fd, 0);
    SYS(close, fd);
    if (!plan.bytes)
        return false;
    bool is_sound = plan_decode(survey, plan, stamp);
    SYS(munmap, plan.bytes, plan.size);
    if (!is_sound)
        return false;
    if (survey_hidden_layers(survey))
        return !has_symbols_now(request);
    return true;
}
