/* weather.h: what else goes on in the machine while a contestant runs. */
#ifndef BENCH_WEATHER_H
#define BENCH_WEATHER_H

enum weather {
    WEATHER_CALM,
    WEATHER_NEIGHBOUR, /* one busy process beside the contestant */
    WEATHER_ONE_CPU    /* all the contestant's threads share a CPU */
};

const char *weather_name(enum weather weather);

/* Fails on an unknown name. */
enum weather parse_weather(const char *name);

/* Processes that start between these calls run in that weather. */
void begin_weather(enum weather weather);
void end_weather(enum weather weather);

#endif
