/* linkage.h: which OpenMP runtime the loader would give a program, as far as its file shows. */
#pragma once

enum linkage {
    LINKAGE_ORDINARY,   /* Skua's, or none yet: it may be a script, or load one later */
    LINKAGE_OTHER_GOMP, /* a libgomp that it finds by an RPATH, or under another name */
    LINKAGE_LLVM,       /* LLVM's or Intel's, whose ABI is another */
    LINKAGE_STATIC,
    LINKAGE_PRIVILEGED, /* the loader will ignore the environment */
    LINKAGE_FOREIGN,    /* it is for another kind of machine */
};

/* In the present environment. `library` is the path of Skua's. The program's code is not run. */
enum linkage linkage_of(const char *program, const char *library);
