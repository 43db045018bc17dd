/* owned_file.h: a file that one process writes, and that its relatives must not replace.
 *
 * The locks are advisory. Where the file system has none, or the file is a device, anyone may
 * write.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* Changes whenever a file is written. Zero for one that is missing or empty. */
uint64_t owned_file_version(const char *path);

/* Create or empty a file, and own it until it is closed. NULL, with errno, if that fails: EBUSY if
 * it has an owner. */
FILE *owned_file_replace(const char *path);

/* The same, but also EBUSY if it holds anything other than `version`, or has been claimed. A claim
 * lasts for as long as this process does, or any that it starts from now on. */
FILE *owned_file_claim(const char *path, uint64_t version);

/* As fclose(). */
int owned_file_close(FILE *file);

/* In a new child: drop the parent's file, and what it had buffered. It takes no lock. */
void owned_file_abandon(FILE *file);
