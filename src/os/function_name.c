#include "os/function_name.h"

#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define OUTLINED "._omp_fn."

/* Not NULL in a program that has a C++ runtime. NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*) */
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status)
    __attribute__((weak));

typedef ElfW(Ehdr) elf_header;
typedef ElfW(Phdr) elf_segment;
typedef ElfW(Shdr) elf_section;
typedef ElfW(Sym) elf_symbol;

struct image {
    const char *bytes;
    size_t size;
};

/* NULL unless all of it lies in the file. A program can run with any section headers, or none. */
static const void *array_at(struct image image, uint64_t offset, uint64_t count, size_t size)
{
    bool fits = offset <= image.size && count <= (image.size - offset) / size;
    return fits ? image.bytes + offset : NULL;
}

/* The address that the linker gave to the byte at `offset`, or 0. */
static uintptr_t linked_address(struct image image, const elf_header *header, uintptr_t offset)
{
    const elf_segment *all = array_at(image, header->e_phoff, header->e_phnum, sizeof *all);
    for (size_t i = 0; all && i < header->e_phnum; i++)
        if (all[i].p_type == PT_LOAD && offset - all[i].p_offset < all[i].p_filesz)
            return offset - all[i].p_offset + all[i].p_vaddr;
    return 0;
}

static const char *find_in_table(struct image image, const elf_section *table,
                                 const elf_section *strings, uintptr_t address)
{
    size_t count = table->sh_size / sizeof(elf_symbol);
    const elf_symbol *all = array_at(image, table->sh_offset, count, sizeof *all);
    const char *names = array_at(image, strings->sh_offset, strings->sh_size, 1);
    if (!all || !names || strings->sh_size == 0 || names[strings->sh_size - 1] != '\0')
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (all[i].st_value == address && ELF64_ST_TYPE(all[i].st_info) == STT_FUNC &&
            all[i].st_name < strings->sh_size)
            return names + all[i].st_name;
    return NULL;
}

static const char *find_symbol(struct image image, const elf_header *header, uintptr_t address)
{
    const elf_section *all = array_at(image, header->e_shoff, header->e_shnum, sizeof *all);
    const char *symbol = NULL;
    for (size_t i = 0; all && !symbol && i < header->e_shnum; i++)
        if ((all[i].sh_type == SHT_SYMTAB || all[i].sh_type == SHT_DYNSYM) &&
            all[i].sh_link < header->e_shnum)
            symbol = find_in_table(image, &all[i], &all[all[i].sh_link], address);
    return symbol;
}

/* Without what compilers add, as in `f.lto_priv.0`. */
static char *as_in_the_source(const char *symbol)
{
    char *name = strndup(symbol, strcspn(symbol, "."));
    bool is_mangled = name && __cxa_demangle && strncmp(name, "_Z", 2) == 0;
    char *demangled = is_mangled ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    if (!demangled)
        return name;
    free(name);
    return demangled;
}

/* GCC makes `f._omp_fn.2` of an OpenMP construct in f, and only the number tells it from others. */
static char *with_construct(char *name, const char *symbol)
{
    const char *construct = strstr(symbol, OUTLINED);
    if (!name || !construct)
        return name;
    size_t length = strlen(OUTLINED) + strcspn(construct + strlen(OUTLINED), ".");
    char *whole;
    if (asprintf(&whole, "%s%.*s", name, (int)length, construct) < 0)
        return name;
    free(name);
    return whole;
}

static char *name_in_image(struct image image, const char *path, uintptr_t offset)
{
    const elf_header *header = array_at(image, 0, 1, sizeof *header);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    uintptr_t address = linked_address(image, header, offset);
    if (address == 0)
        return NULL;
    const char *symbol = find_symbol(image, header, address);
    if (symbol)
        return with_construct(as_in_the_source(symbol), symbol);
    char *place;
    return asprintf(&place, "%s+%#zx", strrchr(path, '/') + 1, (size_t)address) < 0 ? NULL : place;
}

static char *name_in_file(const char *path, uintptr_t offset)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    struct stat status;
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (bytes == MAP_FAILED)
        return NULL;
    char *name = name_in_image((struct image){bytes, size}, path, offset);
    munmap(bytes, size);
    return name;
}

/* A line is START-END MODE OFFSET DEVICE INODE PATH. The path of a file that has been replaced ends
 * in " (deleted)", so the new file is not taken for it. */
static char *name_in_mapping(char *line, uintptr_t address)
{
    char *next;
    uintptr_t start = strtoul(line, &next, 16);
    uintptr_t end = strtoul(next + 1, &next, 16);
    char *path = strchr(next, '/');
    if (address < start || address >= end || !path)
        return NULL;
    path[strcspn(path, "\n")] = '\0';
    return name_in_file(path, address - start + strtoul(next + strlen(" r-xp"), NULL, 16));
}

char *function_name(uintptr_t address)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return NULL;
    char *name = NULL;
    char *line = NULL;
    for (size_t capacity = 0; !name && getline(&line, &capacity, maps) > 0;)
        name = name_in_mapping(line, address);
    free(line);
    (void)fclose(maps);
    return name;
}
