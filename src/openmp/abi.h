/* abi.h: how this library's exports are written. */
#pragma once

/* Before a definition. The compiler is the only caller of most, so no header declares them. */
#define EXPORTED __attribute__((visibility("default")))

/* Export a function of this file under a further name. */
#define EXPORTED_ALIAS(name, function) \
    EXPORTED __typeof__(function)(name) __attribute__((alias(#function)))
