/* lane_orders.h: for each mask of eight lanes, the order that puts its lanes behind the others.
 *
 * Digit i of an entry, in hexadecimal, is the lane that goes to place i. Both kinds keep their
 * order.
 */
#pragma once

#include <stdint.h>

#define SET_BELOW(mask, lane) __builtin_popcount((mask) & ((1U << (lane)) - 1))
#define IS_SET(mask, lane) ((mask) >> (lane)&1)
#define PLACE(mask, lane)                                                    \
    (IS_SET(mask, lane) * (8 - SET_BELOW(mask, 8) + SET_BELOW(mask, lane)) + \
     !IS_SET(mask, lane) * ((lane)-SET_BELOW(mask, lane)))
#define DIGIT(mask, lane) ((uint32_t)(lane) << 4 * PLACE(mask, lane))
#define ORDER_1(m)                                                                       \
    (DIGIT(m, 1) | DIGIT(m, 2) | DIGIT(m, 3) | DIGIT(m, 4) | DIGIT(m, 5) | DIGIT(m, 6) | \
     DIGIT(m, 7))
#define ORDER_4(m) ORDER_1(m), ORDER_1((m) + 1), ORDER_1((m) + 2), ORDER_1((m) + 3)
#define ORDER_16(m) ORDER_4(m), ORDER_4((m) + 4), ORDER_4((m) + 8), ORDER_4((m) + 12)
#define ORDER_64(m) ORDER_16(m), ORDER_16((m) + 16), ORDER_16((m) + 32), ORDER_16((m) + 48)

static const uint32_t lane_orders[256] = {ORDER_64(0), ORDER_64(64), ORDER_64(128), ORDER_64(192)};
