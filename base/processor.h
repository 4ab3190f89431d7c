/* Hides what differs between processors. Each processor has a folder, whose header defines:
 *
 *   PROCESSOR_MACHINE        its number in ELF files
 *   PROCESSOR_JUMP_SLOT      and its neighbours: the relocation types that fill import slots
 *   REGISTER_ARGUMENTS       how many of a call's arguments are passed in registers
 *   JUMP_SIZE, JUMP_REACH    the size and range of the jump that is put at a function's entry
 *   processor_system_call()  a system call, which returns a negative error number on failure
 *   sys_clone()              a vfork, whose child calls a function that must not return
 *   processor_cycles()       the cycle counter, if PROCESSOR_COUNTS_CYCLES
 *   processor_jump_target()  where a direct jump leads, or 0 for any other instruction
 *   processor_add()          an addition that a signal handler cannot interrupt half-way */
#ifndef IOLEDGER_BASE_PROCESSOR_H
#define IOLEDGER_BASE_PROCESSOR_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

#if defined(__x86_64__)
#include "base/x86_64/processor.h"
#elif defined(__aarch64__)
#include "base/aarch64/processor.h"
#else
#error "ioledger supports x86-64 and aarch64"
#endif

#endif
