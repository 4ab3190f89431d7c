/* Reading a module's unwind tables: where a function keeps its caller's frame, at one address.
 *
 * This knows the rules that compilers write for plain functions, and gives up at anything else. It
 * does not use the heap, and never waits. */
#ifndef IOLEDGER_SURVEY_UNWIND_RULES_H
#define IOLEDGER_SURVEY_UNWIND_RULES_H

#include <stdbool.h>
#include <stdint.h>

/* The unwind rules at one address. The frame ends at `offset` from the register `base`. The
 * caller's frame pointer and the return address are saved at the given distances from that end; a
 * distance of 0 means not saved. */
struct unwind_rules {
    uint64_t base;
    int64_t offset;
    int64_t frame_pointer;
    int64_t return_address;
    bool is_first;
};

/* `index` is the module's .eh_frame_hdr, or NULL. `address` is where the instruction lies if the
 * module is loaded so that this section is at `index`. */
bool unwind_rules_at(const void *index, uintptr_t address, struct unwind_rules *rules);

/* Call this when a module has been unloaded, since another may come to have its addresses. */
void unwind_rules_note_unload(void);

#endif
