/* own_lock.h: a lock that the program cannot know of, and that a fork must so not find held. */
#pragma once

#include "os/process.h"
#include "sync/word_lock.h"

/* At file scope: define lock_NAME() and unlock_NAME(). Nothing may fork between them. */
#define OWN_LOCK(name)                                             \
    static struct {                                                \
        CACHE_ALIGNED struct word_lock lock;                       \
    } name##_line;                                                 \
    static void lock_##name(void)                                  \
    {                                                              \
        word_lock_acquire(&name##_line.lock);                      \
    }                                                              \
    static void unlock_##name(void)                                \
    {                                                              \
        word_lock_release(&name##_line.lock);                      \
    }                                                              \
    BEFORE_THE_PROGRAM static void hold_##name##_at_forks(void)    \
    {                                                              \
        pthread_atfork(lock_##name, unlock_##name, unlock_##name); \
    }
