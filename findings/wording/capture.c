/* The wording of the findings on I/O that was not counted, and of the notes on how a job was
 * captured. */
#include "findings/wording/tables.h"

/* clang-format off */
static const struct wording findings[] = {
    /* Evidence from a file. */
    {"raw-system-calls",
     .evidence = "The file was read or written through syscall(), past libc's own "
                 "functions.[?growth: The file grew by {growth} more than counted writes "
                 "explain.]",
     .fix = "Profile the job again with this release, which counts such calls."},
    {"mapped-file",
     .evidence = "The file was mapped into memory. Loads and stores make no system call, so its "
                 "bytes read and written leave them out.[?mapped: They touched at most {mapped}.]"
                 "[?growth: The file grew by {growth} more than counted writes explain.]",
     .fix = "The program need not change.[?has_bounds: Go by mapped_bytes and fault_seconds, which are "
            "upper bounds.| Profile it again with this release, which gives bounds on the bytes "
            "and the time.]"},
    {"kernel-aio",
     .evidence = "The file was named in io_submit, whose transfers the kernel makes later, "
                 "unseen.[?growth: The file grew by {growth} more than counted writes explain.]",
     .fix = "Profile the job again with this release, which counts such requests."},
    {"stdio-on-imports",
     .evidence = "The file was used as a stdio stream, and hooks in import tables cannot see "
                 "libc's calls to itself.[?growth: The file grew by {growth} more than counted "
                 "writes explain.]",
     .fix = "Let the profiler hook libc's entry points: run without --attach=imports and outside "
            "a debugger, with a build of ioledger that has Zydis."},
    {"nothing-below",
     .evidence = "{writer} wrote {written} to it, and no POSIX write was seen below.",
     .fix = "Its driver reaches the file another way. Choose a POSIX driver to see that layer: "
            "for ROMIO, put ufs: in front of the file's name."},
    {"unexplained-growth",
     .evidence = "It is {size} long, which is {growth} more than the counted calls explain.",
     .fix = "Something wrote to it past libc, or from outside the job. `strace -f -P FILE` shows "
            "what."},
    {"unexplained-bytes",
     .evidence = "{lower} [?is_written:wrote|read] {unexplained} [?is_surplus:more|less] of it for "
                 "{upper} than {upper}'s calls account for, so the bytes of one of these two "
                 "layers are wrong.",
     .fix = "`ioledger report --path FILE` shows the ledger. A call may have passed the hooks, as "
            "when another tool intercepts it. If there is no such tool, please report this as a "
            "fault in ioledger."},
    {"unknown-size",
     .evidence = "The size of {calls:call/calls} could not be learnt without disturbing the "
                 "program.",
     .fix = "{@learn_sizes}"},

    /* Evidence from a process. */
    {"fully-static/obstacle",
     .evidence = "{module} is fully static, and the profiler could not enter it to hook {library}: "
                 "[?detail:{detail}.|it could not be traced as it started. That happens under a "
                 "debugger or strace, where the system forbids ptrace, and when Slurm starts it "
                 "directly.][?use: {@use.use}]",
     .fix = "[?detail:Relink|If srun starts it, put `ioledger run` after srun. Otherwise relink] the "
            "program: put `ioledger cc` in front of its link command, as in `ioledger cc gcc "
            "-static -o app app.o ...`."},
    {"*/obstacle",
     .evidence = "{module} [?is_inside:contains|[?is_outside:uses|holds]] {library}[?is_static:, "
                 "linked statically], but {@obstacle.obstacle}[?needs_patching:, and calls "
                 "inside one file pass no import table].[?use: {@use.use}]",
     .fix = "{@overcome.obstacle}"},
    {"refused-hook",
     .evidence = "{@not_patched}",
     .fix = "Run without the tool that changes it, or link the library as a shared one."},
    {"uncounted-bytes",
     .evidence = "The kernel counted {bytes_read} read and {bytes_written} written by {program} "
                 "that passed no hook.",
     .fix = "The program makes system calls by itself. `strace -f -y -e trace=%desc` shows on "
            "which files."},
    {"overcounted-bytes",
     .evidence = "The hooks counted {bytes_read} read and {bytes_written} written by {program} "
                 "that the kernel did not.",
     .fix = "Run without other tools that intercept libc's calls. If there are none, please "
            "report this as a fault in ioledger."},
    {"miscounted-calls",
     .evidence = "[?missing:{layer} read or wrote data {missing:time/times} outside every counted "
                 "call.][?surplus:[?missing: ]{surplus:call was/calls were} counted that {layer} "
                 "did not carry out, or did on other data.]",
.fix = "Run without other tools that intercept {layer}'s calls. If there are none, please "
            "report this as a fault in ioledger."},
    {"*/kernel-transfers",
     .evidence = "{program} used {interface} in a way that cannot be followed, so some of its "
                 "transfers may not have been counted.",
     .fix = "Requests are counted if the process that made their queue submits them by system calls, "
            "and they complete before it is closed. With io_uring, give each its own user_data, and "
            "do without a polling thread (SQPOLL), splices, IOSQE_CQE_SKIP_SUCCESS and files that "
            "are opened into the ring. A shared library must link to liburing, or export its copy. "
            "Run without --attach=imports."},
    {"lost-records",
     .evidence = "Some records of {program} were lost: its spool could not be made, or was full, "
                 "damaged or removed, or memory ran out.",
     .fix = "Set IOLEDGER_SPOOL_DIR to a local directory that has room and that nothing cleans. "
            "A new process also needs one free descriptor, and a `ulimit -f` that allows its "
            "spool."},
    {"sandboxed",
     .evidence = "{program} put itself under a seccomp filter that forbids system calls which "
                 "the profiler needs. From then on its I/O, or its children's, may be missing.",
     .fix = "Turn the program's sandbox off while you profile it."},

    /* Evidence from the launcher. */
    {"missing-ranks",
     .evidence = "The launcher started [?step:{step}|{ranks:rank/ranks}], and {missing} never "
                 "reported.",
     .fix = "Put `ioledger run` after the launcher, in front of every program, and let all hosts "
            "share the log's directory. If a host was killed, `ioledger merge` can add what is "
            "left in its spool directory."},
    {"missing-ranks/spawned",
     .evidence = "MPI_Comm_spawn started {ranks:rank/ranks} that never reported.",
     .fix = "Put `ioledger run` in front of the launcher, so that all that it starts is profiled."},
    {"silent-launch",
     .evidence = "[?command:No rank reported from `{command}`[?other_launches:, nor from "
                 "{other_launches:more launch/more launches}].|No process of the job reported.]",
     .fix = "Let LD_PRELOAD and the IOLEDGER_ variables reach the ranks, as with `srun "
            "--export=ALL`, or put `ioledger run` after the launcher. All hosts must share "
            "ioledger's directory and the log's."},

    /* Evidence from a log of Darshan's. */
    {"not-recorded/out-of-room",
     .evidence = "Darshan's {module} module ran out of room for records, so it lacks some files.",
     .fix = "Profile the job with `ioledger run`, or raise MAX_RECORDS and MODMEM in Darshan's "
            "configuration."},
    {"not-recorded/no-module",
     .evidence = "The log has {layer}'s files, and no {module} module, which would have the reads "
                 "and writes. Older releases of Darshan lack it.",
     .fix = "Go by the layers below, or profile the job with `ioledger run`."},
    {"not-recorded/later-module",
     .evidence = "The log has {module}, which this ioledger does not know, and skipped.",
     .fix = "Read the log with a later ioledger."},
    {"not-recorded/other-interface",
     .evidence = "The log has Darshan's module {module}, which ioledger does not read. The I/O that "
                 "it holds may have gone past POSIX, and is then in none of these figures.",
     .fix = "Read that module with `darshan-parser`."},
    {"not-recorded/exported",
     .evidence = "ioledger exported this log from one in which {layer} was not counted whole.",
     .fix = "`ioledger check` on that log says why."},
    {"not-recorded/by-name",
     .evidence = "The file[?others:, like {others:other/others},] has no {layer} record, though its "
                 "name and its small reads or writes are those of an {layer} file. So {layer} was "
                 "probably used, and not recorded.",
     .fix = "Darshan records {layer} only if it was built for that library, and can intercept its "
            "calls. `ioledger run` needs neither."},
    {"not-recorded/by-upper-layer",
     .evidence = "The file[?others:, like {others:other/others},] has no {layer} record, though the "
                 "record of a layer above shows that it needed one.",
     .fix = "Darshan cannot intercept a library that is linked statically, or see a driver that goes "
            "past {layer}. Profile the job with `ioledger run`."},
    {"not-recorded/fewer-bytes",
     .evidence = "POSIX wrote {lacking} less to the file[?others: and {others:other/others}] than "
                 "the layer above it was asked to. Either writes failed, or Darshan did not "
                 "intercept them.",
     .fix = "Profile the job with `ioledger run`, which counts failed calls too."},
    {"imported",
     .evidence = "{source} wrote this log. It has no call sites, failed calls or causes of time, and "
                 "leaves out the system's directories.[?has_sums: Of a file that all ranks used, it "
                 "has only sums.][?has_whole_seconds: Its run time is rounded up, by as much as two seconds.]"},
    {"skipped-modules", .evidence = "These modules of Darshan's were skipped: {skipped}."},
    {"incomplete-trace",
     .evidence = "Darshan's {module} module ran out of room, so it lacks some calls. The counters do "
                 "not."},

    /* Notes on a job. */
    {"excluded-files",
     .evidence = "Files that the include and exclude patterns left out are counted together, as "
                 "(excluded files)."},
    {"cloned-files",
     .evidence = "{files:file was/files were} cloned from another: the file system shared its "
                 "blocks, and no bytes moved."},
    {"covered-by-imports",
     .evidence = "{@not_patched} Calls to it from other libraries were counted through their "
                 "import tables."},
    {"import-route",
     .evidence = "Functions were hooked through import tables ({obstacle}). Such hooks see no "
                 "stdio, and no calls inside one library.[?used_stdio: Because the program used "
                 "stdio, the kernel's counts could not be used to check the others.]"},
    {"counted-at-drivers",
     .evidence = "{layer} has no symbols, so its calls were counted at its drivers. Calls that "
                 "it refuses before them are not among its failed calls, and what it reads to "
                 "learn a file's format shows as the program's direct POSIX calls."},
    {"sanitizer",
     .evidence = "The kernel counted {bytes} that passed no hook. They are taken to be those of "
                 "the program's sanitizer, which makes system calls of its own."},
    {"unknown-python",
     .evidence = "Call sites are not a script's lines, because this Python is not known. CPython "
                 "3.9 to 3.14 is, but not its free-threaded build."},
    {"memory-limit",
     .evidence = "A process reached the memory limit of {limit}. Its later files are counted "
                 "together, as (files past the memory limit), and the totals are exact. Raise "
                 "--memory or IOLEDGER_MEMORY to name them all."},
    {"unbalanced-region",
     .evidence = "The region {name} had {marks:mark/marks} of a beginning or an end without the other. "
                 "An open region lasts until the one around it ends. No call went uncounted."},
    {"region-limit",
     .evidence = "A thread had over 1,000 regions, nested them over 32 deep, or met the memory limit. "
                 "The calls of the others count in another region, mostly the one around them."},
    {"trace-limit",
     .evidence = "The trace lacks {calls:call/calls}; the counters do not. Raise --trace-limit "
                 "to keep more."},
    {"checkpoint",
     .evidence = "The log has the running processes as they were at {copied}. It is renewed "
                 "while they run, so if they have been killed, it lacks at most their last "
                 "{interval}. Slurm's epilog, your next job or `ioledger recover` on their hosts "
                 "adds that."},
    {"cut-short",
     .evidence = "{program} ([?rank:{rank}, ]process {pid} on {host}) {how}[?inside: inside "
                 "{inside}].[?is_whole: Every call that had returned[?is_running: by then] is "
                 "counted.]"},
    {"others-cut-short",
     .evidence = "{processes:more process was/more processes were} cut short."},
    {"unmatched-pattern",
     .evidence = "The hints for [{pattern}] were not applied: no file that takes hints matched "
                 "that pattern."},
    {"later-release",
     .evidence = "A later ioledger wrote this log. This one does not know, and skipped: "
                 "{skipped}.[?has_layer: Files that a skipped layer used have no ledger and no "
                 "advice.]"},

    /* Notes on a program that has not been run. */
    {"script",
     .evidence = "This is a script, so its interpreter was inspected: {interpreter}. Inspect the "
                 "programs that it runs too."},
    {"loads-libraries",
     .evidence = "The program loads libraries at run time. If {layers} is among them, it is "
                 "hooked as it arrives."},
    {"setuid",
     .evidence = "The program is setuid or setgid. That changes nothing for you, but for other "
                 "users the loader will ignore LD_PRELOAD."},
    {"absent-library",
     .evidence = "The program needs {library}, which was not found, so what that contains is not "
                 "known. Set LD_LIBRARY_PATH as the job does."},
    {NULL},
};

static const struct phrase phrases[] = {
    {"learn_sizes", "Count them at the layer below."},
    {"not_patched", "{function} was not patched, because {reason}."},
    {"use.unknown", "It is not known whether the program did any {layer} I/O."},
    {"use.by_upper_layer", "{layer} was surely used: an upper layer moved data in this file."},
    {"use.by_signature",
     "{layer} was surely used: the program moved data in this file, which has {layer}'s "
     "signature."},

    /* Why the profiler could not attach to a layer, and what to do about it. */
    {"relink",
     "put `ioledger cc` in front of its link command, as in `ioledger cc mpicc -o app app.o ...`"},
    {"use_shared", "Link the library as a shared one, which can be hooked through import tables"},
    {"give_symbols",
     "Name the unstripped file or its debug file from the same build: `ioledger run --symbols "
     "FILE -- [?is_static:{module:quoted}|COMMAND]`. Or relink before stripping: {@relink}."},
    {"obstacle.stripped",
     "its symbols have been stripped[?detail:, and the search of its code {detail}]"},
    {"overcome.stripped", "{@give_symbols}"},
    {"obstacle.wrong-symbols",
     "its symbols have been stripped, and the symbol file belongs to another build ({detail})"},
    {"overcome.wrong-symbols", "{@give_symbols}"},
    {"obstacle.unknown-library",
     "that is not an implementation or version that ioledger knows, so it was left alone"},
    {"overcome.unknown-library",
     "Use the MPICH family, Open MPI or the MPI standard ABI, and HDF5 1.10 to 2.x."},
    {"obstacle.imports-chosen", "only import tables were to be hooked"},
    {"overcome.imports-chosen", "Run without --attach=imports and IOLEDGER_ATTACH."},
    {"obstacle.no-decoder", "this build of ioledger can hook only import tables"},
    {"overcome.no-decoder", "{@use_shared}, or build ioledger with Zydis."},
    {"obstacle.code-read-only", "this system forbids writable code"},
    {"overcome.code-read-only", "{@use_shared}, or run without that restriction."},
    {"obstacle.other-threads", "other threads were running when the profiler arrived"},
    {"overcome.other-threads",
     "Start the program with `ioledger run`, so that the profiler is loaded first."},
    {"obstacle.debugger", "no code is patched under a debugger"},
    {"overcome.debugger", "Run without the debugger, or attach it after the program has started."},
    {"obstacle.disabled", "the layer was turned off"},
    {"overcome.disabled", "Run without --disable and IOLEDGER_DISABLE."},
    {"obstacle.unreadable", "its file could not be read"},
    {"overcome.unreadable", "Make the file readable, and do not replace it while the job starts."},
    {"obstacle.privileged",
     "the program is setuid, setgid or has capabilities, so the loader ignores LD_PRELOAD"},
    {"overcome.privileged", "Profile a plain copy of the program, made with `cp`."},
    {"obstacle.preload-lost", "the program was started without the profiler in LD_PRELOAD"},
    {"overcome.preload-lost",
     "Let LD_PRELOAD and the IOLEDGER_ variables reach the program, or relink it: {@relink}."},
    {"obstacle.foreign", "the program is built for another processor or word size"},
    {"overcome.foreign", "Use an ioledger that is built for that processor."},
    {"obstacle.no-records",
     "the process left no records: it failed to load, was killed as it started, or had nowhere "
     "to keep them"},
    {"overcome.no-records",
     "Look for its errors and for ioledger's warnings. IOLEDGER_SPOOL_DIR chooses where records "
     "are kept."},
    {"obstacle.no-plan", "the ioledger command, which plans the hooks, could not be run"},
    {"overcome.no-plan",
     "Check that the installation's bin/ioledger runs on that host, and that the program may "
     "start processes."},
    {"obstacle.second-copy",
     "there is a second copy of the library under another prefix, which is not hooked"},
    {"overcome.second-copy", "Link one of the two as a shared library."},
    {"obstacle.optimised", "link-time optimisation has rewritten its functions"},
    {"overcome.optimised", "Relink the program: {@relink}. Or link the library as a shared one."},
    {"obstacle.other-release",
     "the program was relinked with another release of ioledger, whose runtime it keeps"},
    {"overcome.other-release", "Relink the program with this release: {@relink}."},
    {"obstacle.go-program", "Go makes its system calls itself, past libc"},
    {"overcome.go-program",
     "Only the I/O of the C libraries that it calls is counted. `strace -f -y -e trace=%desc` "
     "shows the rest."},
    {"obstacle.unknown", "something stood in the way that this ioledger does not know"},
    {"overcome.unknown", "Read the log with the ioledger that wrote it."},
    {NULL},
};
/* clang-format on */

const struct layer_wording capture_wording = {findings, phrases};
