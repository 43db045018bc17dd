/* sat: find values for the variables of a Boolean formula that make it true.
 *
 * A backtracking search, after Davis, Putnam, Logemann and Loveland. Every choice is a task, with
 * no cut-off. A task gets its assignment by value, so nothing is shared or undone, and a flag ends
 * the search when one has the answer.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <skua.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_UNSATISFIABLE = 1,
    EXIT_TROUBLE = 2,
    MOST_VARIABLES = 128
};

__extension__ typedef unsigned __int128 variable_set;

/* A clause wants one of its literals to hold. An assignment says that all of its own do. */
struct literals {
    variable_set plain;
    variable_set negated;
};

static struct literals *clauses;
static size_t clause_count;
static long variable_count;

static skua_flag solved;
static struct literals solution;

/* Searching */

static int size_of(variable_set set)
{
    return __builtin_popcountll((uint64_t)set) + __builtin_popcountll((uint64_t)(set >> 64));
}

static struct literals first_of(struct literals set)
{
    return set.plain ? (struct literals){.plain = set.plain & -set.plain}
                     : (struct literals){.negated = set.negated & -set.negated};
}

static struct literals opposite(struct literals set)
{
    return (struct literals){set.negated, set.plain};
}

static struct literals both(struct literals a, struct literals b)
{
    return (struct literals){a.plain | b.plain, a.negated | b.negated};
}

/* Add what `assignment` implies: a clause with one open literal leaves no choice. False if that
 * leaves a clause with none. `choice` is from the shortest that is left, or empty if all hold. */
static bool propagate(struct literals *assignment, struct literals *choice)
{
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        *choice = (struct literals){0};
        int shortest = 2 * MOST_VARIABLES + 1;
        for (size_t i = 0; i < clause_count; i++) {
            if (clauses[i].plain & assignment->plain || clauses[i].negated & assignment->negated)
                continue;
            struct literals open = {clauses[i].plain & ~assignment->negated,
                                    clauses[i].negated & ~assignment->plain};
            int length = size_of(open.plain) + size_of(open.negated);
            if (length == 0)
                return false;
            if (length == 1) {
                *assignment = both(*assignment, open);
                has_grown = true;
            } else if (length < shortest) {
                shortest = length;
                *choice = first_of(open);
            }
        }
    }
    return true;
}

SKUA_VOID_TASK(search, (struct literals, assignment))
{
    struct literals choice;
    if (skua_flag_is_raised(&solved) || !propagate(&assignment, &choice))
        return;
    if (choice.plain || choice.negated) {
        /* The likelier branch is the one to keep: a spawned task waits until a thread is idle. */
        SKUA_SPAWN(otherwise, search, both(assignment, opposite(choice)));
        search(both(assignment, choice));
        SKUA_SYNC(otherwise);
    } else if (skua_flag_raise(&solved)) { /* true for one task only */
        solution = assignment;
    }
}

/* Input and output */

static long parse_number(const char *word, long least, long most)
{
    char *end = NULL;
    long number = word ? strtol(word, &end, 10) : 0;
    if (!word || *end || number < least || number > most)
        errx(EXIT_TROUBLE, "expected a number from %ld to %ld", least, most);
    return number;
}

/* DIMACS: a line `p cnf VARIABLES CLAUSES`, and then each clause's literals, followed by 0. */
static void read_formula(FILE *file)
{
    const char *const blank = " \t\r\n";
    size_t stated = 0;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) > 0 && line[0] != '%';) {
        char *rest = NULL;
        if (line[0] == 'c')
            continue;
        if (!clauses && strncmp(line, "p cnf ", 6) == 0) {
            variable_count = parse_number(strtok_r(line + 6, blank, &rest), 0, MOST_VARIABLES);
            stated = (size_t)parse_number(strtok_r(NULL, blank, &rest), 0, INT32_MAX);
            clauses = calloc(stated + 1, sizeof *clauses);
            if (!clauses)
                errx(EXIT_TROUBLE, "the formula does not fit in memory");
            continue;
        }
        for (char *word = strtok_r(line, blank, &rest); word; word = strtok_r(NULL, blank, &rest)) {
            if (!clauses || clause_count == stated)
                errx(EXIT_TROUBLE, "a clause is not announced by a line 'p cnf'");
            long literal = parse_number(word, -variable_count, variable_count);
            if (literal > 0)
                clauses[clause_count].plain |= (variable_set)1 << (literal - 1);
            else if (literal < 0)
                clauses[clause_count].negated |= (variable_set)1 << (-literal - 1);
            else
                clause_count++;
        }
    }
    free(line);
    if (ferror(file))
        err(EXIT_TROUBLE, "cannot read the formula");
    if (!clauses || clause_count < stated)
        errx(EXIT_TROUBLE, "the formula ends early");
}

static void print_solution(void)
{
    printf("s SATISFIABLE\nv");
    for (long variable = 1; variable <= variable_count; variable++)
        printf(" %ld", solution.plain >> (variable - 1) & 1 ? variable : -variable);
    puts(" 0");
}

int main(int argc, __attribute__((unused)) char **argv)
{
    if (argc != 1)
        errx(EXIT_TROUBLE, "usage: sat <FORMULA");
    read_formula(stdin);

    search((struct literals){0});

    if (skua_flag_is_raised(&solved))
        print_solution();
    else
        puts("s UNSATISFIABLE");
    free(clauses);
    if (ferror(stdout) || fclose(stdout) != 0)
        err(EXIT_TROUBLE, "cannot write the output");
    return skua_flag_is_raised(&solved) ? EXIT_SUCCESS : EXIT_UNSATISFIABLE;
}
