# Doxygen names a file's page after the file, and config.h(3) is not ours to take. So present each
# header to it as a group, titled by the first sentence: skua/pool.h becomes skua-pool(3).
1 {
    :comment
    N
    /\*\/$/! b comment
    :title
    s|^([^\n]*\n \* [^.\n]*)\n \*|\1|
    t title
    s|@file skua/([a-z_]+)\.h\n \* ([^.]*)\.|@defgroup skua-\1 \2\n * @details `#include <skua/\1.h>`\n *\n *|
    s|\*/$|* @{ */|
}
$ a /** @} */

# Give the rules for ordering a paragraph of their own.
s/^ \* Ordering:/ *\n&/
