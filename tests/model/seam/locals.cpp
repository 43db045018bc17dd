/* locals.cpp: thread-local storage for fibres. The variables lie in one section, whose contents are
 * swapped whenever another thread has its turn. All of them start as zero. */
#include "engine.hpp"

[[gnu::weak]] extern char locals_begin[] __asm__("__start_model_locals");
[[gnu::weak]] extern char locals_end[] __asm__("__stop_model_locals");

namespace model
{
namespace
{

char saved[max_threads][1024];
unsigned holder;

size_t size()
{
    return static_cast<size_t>(locals_end - locals_begin);
}

} // namespace

void resume_thread_locals()
{
    if (size() == 0 || holder == thread_index())
        return;
    MODEL_CHECK(size() <= sizeof *saved);
    std::memcpy(saved[holder], locals_begin, size());
    holder = thread_index();
    std::memcpy(locals_begin, saved[holder], size());
}

void clear_thread_locals()
{
    resume_thread_locals();
    std::memset(locals_begin, 0, size());
}

} // namespace model
