/* task.c: the task, taskwait and taskyield constructs. */
#include "openmp/abi.h"
#include "openmp/depend.h"
#include "openmp/explicit_task.h"
#include "openmp/routines.h"

/* So many dependences are translated on the stack. */
#define FEW_ACCESSES 16

/* A record keeps room for arguments up to this size. Copying larger ones costs more than malloc().
 */
#define KEPT_ARGUMENT_BYTES 4096

static void *allocate_argument(const struct task_code *code)
{
    void *room = NULL;
    size_t alignment = code->alignment > CACHE_LINE ? code->alignment : CACHE_LINE;
    if (posix_memalign(&room, alignment, code->size) != 0)
        fatal("out of memory, for a task's %zu bytes of data", code->size);
    return room;
}

static void *room_for_argument(struct task *task, const struct task_code *code)
{
    task->owns_argument = code->size > KEPT_ARGUMENT_BYTES || code->alignment > CACHE_LINE;
    if (task->owns_argument)
        return allocate_argument(code);
    if (code->size <= ARGUMENT_ROOM)
        return (char *)task + ARGUMENT_OFFSET;
    if (!task->annex) {
        struct member_tasks *tasks = CONTAINER_OF(task->tied.maker, struct member_tasks, runner);
        task->next_with_annex = tasks->with_annex;
        tasks->with_annex = task;
    }
    if (task->annex_size < code->size) {
        free(task->annex);
        task->annex = allocate_argument(code);
        task->annex_size = code->size;
    }
    return task->annex;
}

void task_copy_argument_slowly(struct task *task, const struct task_code *code)
{
    void *room = room_for_argument(task, code);
    task->tied.arg = room;
    task->must_run = code->copy != NULL;
    if (code->copy)
        code->copy(room, code->data);
    else if (code->size > 0)
        memcpy(room, code->data, code->size);
}

static void submit(struct member *member, struct task *task, void **depend, struct tied_terms terms)
{
    skua_access few[FEW_ACCESSES];
    terms.count = depend ? depend_count(depend) : 0;
    terms.accesses = terms.count < FEW_ACCESSES ? few : lines_or_die(terms.count + 1, sizeof *few);
    if (terms.count > 0)
        depend_translate(depend, terms.accesses);
    if (!tied_submit(&member->tasks.runner, &task->tied, &terms))
        fatal("out of memory, for a task's dependences");
    if (terms.accesses != few)
        free(terms.accesses);
}

/* `depend` and `event` may be NULL. */
NOT_INLINED static void create(const struct task_code *code, unsigned flags, bool may_defer,
                               void **depend, uintptr_t *event)
{
    struct member *member = member_current();
    if (!event && task_is_discarded(member))
        return;
    struct task *task = task_make(member, code, flags);
    if (event) {
        *event = (uintptr_t)task;
        if (code->data) /* the task's own copy of the handle comes first */
            memcpy(code->data, event, sizeof *event);
    }
    bool is_plain = !depend && !event;
    bool is_deferred =
        is_plain ? task_should_defer(member, may_defer) : may_defer && !member->task->is_final;
    if (is_deferred || code->copy)
        task_copy_argument(task, code);
    task->must_run |= event != NULL;
    if (is_plain)
        task_launch(member, task, is_deferred);
    else
        submit(member, task, depend,
               (struct tied_terms){.is_undeferred = !is_deferred, .is_detached = event != NULL});
}

void tasks_create(void (*fn)(void *), void *data, size_t size, size_t alignment, void **depend,
                  bool may_defer)
{
    create(&(struct task_code){fn, data, NULL, size, alignment}, 0, may_defer, depend, NULL);
}

NOT_INLINED static void run_at_once(struct member *member, void (*fn)(void *), void *data,
                                    unsigned flags)
{
    task_launch(member, task_make(member, &(struct task_code){fn, .data = data}, flags), false);
}

/* Older compilers pass fewer arguments, so the last three count only if their flags are set. */
EXPORTED void GOMP_task(void (*fn)(void *), void *data, void (*copy)(void *, void *), long size,
                        long alignment, bool may_defer, unsigned flags, void **depend, int priority,
                        uintptr_t *event)
{
    (void)priority;
    struct member *member = this_member;
    struct task_code code = {fn, data, copy, (size_t)size, (size_t)alignment};
    if (member && !copy && !(flags & (TASK_DEPEND | TASK_DETACH))) {
        struct tied_runner *runner = &member->tasks.runner;
        if (!may_defer || member->task->is_final || tied_surely_runs_at_once(runner)) {
            run_at_once(member, fn, data, flags);
            return;
        }
        if (tied_surely_defers(runner) && task_code_is_words(&code)) {
            struct task *task = task_make(member, &code, flags);
            task_copy_words(task, &code);
            task_launch(member, task, true);
            return;
        }
    }
    create(&(struct task_code){fn, data, copy, (size_t)size, (size_t)alignment}, flags, may_defer,
           flags & TASK_DEPEND ? depend : NULL, flags & TASK_DETACH ? event : NULL);
}

EXPORTED void GOMP_taskwait(void)
{
    struct member *member = this_member;
    if (member)
        tied_await_children(&member->tasks.runner, &member->task->tied, task_call);
}

static void do_nothing(void *data)
{
    (void)data;
}

EXPORTED void GOMP_taskwait_depend(void **depend)
{
    tasks_create(do_nothing, NULL, 0, 1, depend, false);
}

EXPORTED void GOMP_taskwait_depend_nowait(void **depend)
{
    tasks_create(do_nothing, NULL, 0, 1, depend, true);
}

EXPORTED void GOMP_taskyield(void)
{
    struct member *member = this_member;
    if (member)
        tied_yield(&member->tasks.runner, &member->task->tied);
}

int omp_in_final(void)
{
    return this_member && this_member->task->is_final;
}

int omp_in_explicit_task(void)
{
    return this_member && this_member->task != &this_member->implicit;
}

void omp_fulfill_event(uintptr_t event)
{
    struct task *task = (struct task *)event; /* NOLINT(performance-no-int-to-ptr) */
    if (!task || !tied_fulfil(&task->tied))
        fatal("omp_fulfill_event: the event is invalid, or has been fulfilled already");
}
