/* workshare_record.h: what a member and a region keep for loops, sections and single. */
#pragma once

/* Ready when zeroed, as is the next. Both last from one region to the next. */
struct member_workshares {
    char unused;
};

struct region_workshares {
    char unused;
};
