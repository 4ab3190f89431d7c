#include "layers/posix/runtime/recording.h"

#include "base/text.h"
#include "layers/posix/runtime/posix.h"

static bool is_data(const struct timed_call *timed)
{
    struct file *file = timed->file;
    return file->row->kind == FILE_REGULAR && !(file->row->flags & FILE_OF_LIBRARY) &&
           file_may_be_data(file);
}

static uint64_t mode_of(int flags)
{
    static const struct {
        int flag;
        enum open_mode mode;
    } pairs[] = {{O_CREAT, OPEN_CREATES},
                 {O_TRUNC, OPEN_TRUNCATES},
                 {O_APPEND, OPEN_APPENDS},
                 {O_DSYNC, OPEN_SYNCHRONOUS},
                 {O_DIRECT, OPEN_DIRECT}};
    uint64_t mode = 0;
    if ((flags & O_ACCMODE) != O_WRONLY)
        mode |= OPEN_READS;
    if ((flags & O_ACCMODE) != O_RDONLY)
        mode |= OPEN_WRITES;
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (flags & pairs[i].flag)
            mode |= pairs[i].mode;
    }
    return mode;
}

void record_open(const struct timed_call *timed, int fd, int flags)
{
    struct descriptor *descriptor = descriptor_known(fd);
    if (!descriptor || is_recorded_above(descriptor->caller) || !is_data(timed))
        return;
    struct open_record open = {recorded_event(timed), mode_of(flags),
                               timed->file->row->size_explained};
    descriptor->recorded = recorded_handle_new();
    record_call(timed, (struct record){POSIX_INTERFACE, RECORD_OPEN, descriptor->recorded,
                                       FIELDS_IN(open)});
}

/* Records a call on the descriptor that is its argument at this position. */
static void record_on_descriptor(const struct timed_call *timed, unsigned position,
                                 struct record record)
{
    int fd = int_argument((struct arguments *)timed->arguments, position);
    const struct descriptor *descriptor = descriptor_known(fd);
    if (!descriptor || descriptor->file != timed->file) {
        record_omission(timed);
        return;
    }
    if (is_recorded_above(descriptor->caller))
        return;
    if (!descriptor->recorded) {
        struct timed_call before = *timed;
        before.end = before.start;
        record_open(&before, fd, (int)SYS(fcntl, fd, F_GETFL));
    }
    record.handle = descriptor->recorded;
    record_call(timed, record);
}

static bool is_of_the_program(const struct timed_call *timed)
{
    return is_data(timed) &&
           !is_recorded_above(thread_caller(timed->thread, LAYER_POSIX, timed->arguments));
}

void record_transfer(const struct timed_call *timed, enum direction direction, uint64_t offset,
                     uint64_t bytes, uint64_t requested)
{
    const struct posix_call *call = posix_call_of(timed->hook);
    if (!is_of_the_program(timed))
        return;
    unsigned position = 1;
    if (call->target_descriptor)
        position = direction == READING ? call->descriptor : call->target_descriptor;
    struct posix_transfer_record transfer = {offset, bytes, less(requested, bytes), !call->offset};
    record_on_descriptor(
        timed, position,
        (struct record){POSIX_INTERFACE, RECORD_READ + direction, 0, FIELDS_IN(transfer)});
}

static bool is_seek(const struct posix_call *call)
{
    return AS_DIRECT(call->wrapper) == posix_seek_directly;
}

static bool is_stat(const struct posix_call *call)
{
    return AS_DIRECT(call->wrapper) == posix_stat_directly;
}

/* Sets the kind and the one field of a call on a descriptor. False if it cannot be replayed. */
static bool describe_call(const struct hook *hook, struct arguments *arguments, word result,
                          struct record *record)
{
    const struct posix_call *call = posix_call_of(hook);
    if (is_seek(call)) {
        record->kind = POSIX_SEEK;
        *record->fields = result;
    } else if (hook->name == NAME_fsync || hook->name == NAME_fdatasync) {
        record->kind = RECORD_FLUSH;
        *record->fields = hook->name == NAME_fdatasync;
    } else if (call->size) {
        record->kind = call->offset ? POSIX_ALLOCATE : POSIX_TRUNCATE;
        *record->fields = argument(arguments, call->size);
        if (call->offset)
            *record->fields += argument(arguments, call->offset);
    } else if (is_stat(call)) {
        record->kind = POSIX_STATUS;
    }
    return record->kind != 0;
}

void record_other_call(const struct timed_call *timed, word result)
{
    const struct posix_call *call = posix_call_of(timed->hook);
    struct arguments *arguments = (struct arguments *)timed->arguments;
    if (!is_of_the_program(timed) || call->wrapper == posix_rename)
        return;
    /* From glibc 2.33 on, fstat is fstatat with an empty name. */
    const char *name = call->path ? pointer_argument(arguments, call->path) : NULL;
    bool has_failed = is_seek(call) ? (off_t)result < 0 : (int)result != 0;
    bool is_by_name = has_failed || (name && name[0]);
    uint64_t field = 0;
    struct record record = {POSIX_INTERFACE, 0, 0, FIELDS_IN(field)};
    if (!is_by_name && describe_call(timed->hook, arguments, result, &record)) {
        record_on_descriptor(timed, GREATER(GREATER(call->descriptor, call->directory), 1), record);
    } else if (!has_failed && (is_stat(call) || call->wrapper == posix_remove)) {
        struct file_event event = recorded_event(timed);
        unsigned kind = is_stat(call) ? RECORD_STAT : RECORD_REMOVE;
        record_call(timed, (struct record){POSIX_INTERFACE, kind, 0, FIELDS_IN(event)});
    } else {
        record_omission(timed);
    }
}

void record_rename(const struct timed_call *timed, union cell old_path)
{
    if (!is_of_the_program(timed))
        return;
    struct rename_record rename = {recorded_event(timed)};
    rename.new_path = rename.event.path;
    rename.event.path = recorded_name(spool_string(old_path));
    record_call(timed, (struct record){POSIX_INTERFACE, RECORD_RENAME, 0, FIELDS_IN(rename)});
}
