/* Holding the loader's lock on its list of modules, but never across a fork.
 *
 * glibc leaves that lock as it is in a forked child. If another thread held it, the child would
 * wait for ever in its next dlopen or C++ exception, or in our hook on dlsym. */
#ifndef IOLEDGER_ATTACH_LOADER_LOCK_H
#define IOLEDGER_ATTACH_LOADER_LOCK_H

#include <link.h>
#include <stdbool.h>

/* As dl_iterate_phdr(), after any fork that is under way. */
void with_loader_locked(int (*work)(struct dl_phdr_info *first, size_t size, void *data),
                        void *data);

/* For pthread_atfork(). */
void loader_lock_before_fork(void);
void loader_lock_in_parent(void);
void loader_lock_in_child(void);

/* False in a forked child, where the loader itself may have left the lock held, until the program
 * has called something that needs it. */
bool loader_lock_is_safe(void);
void loader_lock_trust(void);

#endif
