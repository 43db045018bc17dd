/* main.cpp: the command line of every model program. It reports in TAP.
 *
 *     PROGRAM [SCENARIO...]    explore these scenarios, or all of them
 *     PROGRAM --weakenings     list each way to weaken one ordering or fence by one step
 *
 *     SKUA_TEST_SEED=N         repeat the runs of that seed
 *     SKUA_TEST_LONG=1         30 times as many runs
 *     SKUA_MODEL_EFFORT=N      N times as many runs; N may be a fraction
 *     SKUA_MODEL_WEAKEN=LINE   apply one line of that list, or "nothing"; stop at the first failure
 */
#include "engine.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace model
{
namespace
{

constexpr double long_effort = 30;
constexpr int usage_error = 2;

std::vector<plan> &plans()
{
    static std::vector<plan> all;
    return all;
}

std::deque<site> &sites()
{
    static std::deque<site> all;
    return all;
}

std::vector<order> one_step_below(const site &where)
{
    if (where.strength == order::relaxed)
        return {};
    if (where.strength == order::acq_rel)
        return {order::acquire, order::release};
    if (where.strength != order::seq_cst || where.kind == action::fence)
        return {order::relaxed};
    if (where.kind == action::update)
        return {order::acq_rel};
    return {where.kind == action::load ? order::acquire : order::release};
}

struct weakening {
    site *where;
    order strength;
};

/* Named without line numbers, which would change with every edit. "#2" marks a repeat. */
std::map<std::string, weakening> weakenings()
{
    static const char *const names[] = {"relaxed", "acquire", "release", "acq_rel"};
    std::vector<site *> by_line;
    for (site &where : sites())
        by_line.push_back(&where);
    std::stable_sort(by_line.begin(), by_line.end(),
                     [](const site *a, const site *b) { return a->line < b->line; });

    std::map<std::string, weakening> all;
    std::map<std::string, int> repeats;
    for (site *where : by_line) {
        std::string path = where->file;
        std::string place =
            path.substr(path.rfind('/') + 1) + " " + where->function + " " + where->text;
        if (where->strength != order::relaxed && ++repeats[place] > 1)
            place += "#" + std::to_string(repeats[place]);
        for (order weaker : one_step_below(*where)) {
            const char *to = where->kind == action::fence ? "removed" : names[int(weaker)];
            all[place + " " + to] = {where, weaker};
        }
    }
    return all;
}

long double number_from(const char *variable, long double otherwise)
{
    const char *text = std::getenv(variable);
    if (!text || !*text)
        return otherwise;
    char *rest = nullptr;
    long double number = std::strtold(text, &rest);
    if (*rest || !(number >= 0 && number < 0x1p64)) {
        std::fprintf(stderr, "%s is not a number from 0 to 2^64: %s\n", variable, text);
        std::exit(usage_error);
    }
    return number;
}

void weaken(const char *name)
{
    auto all = weakenings();
    auto chosen = all.find(name);
    if (chosen == all.end()) {
        std::fprintf(stderr, "no such weakening: %s\n", name);
        std::exit(usage_error);
    }
    chosen->second.where->strength = chosen->second.strength;
}

std::vector<plan> plans_named(const std::vector<std::string> &names)
{
    std::vector<plan> chosen;
    for (const std::string &name : names) {
        auto found = std::find_if(plans().begin(), plans().end(),
                                  [&](const plan &entry) { return name == entry.name; });
        if (found == plans().end()) {
            std::fprintf(stderr, "no such scenario: %s\n", name.c_str());
            std::exit(usage_error);
        }
        chosen.push_back(*found);
    }
    return names.empty() ? plans() : chosen;
}

int test_count;

bool report(bool passed, const std::string &what)
{
    std::printf("%s %d - %s\n", passed ? "ok" : "not ok", ++test_count, what.c_str());
    std::fflush(stdout);
    return passed;
}

bool report_goals()
{
    bool passed = true;
    for (const site &where : sites())
        if (where.kind == action::goal)
            passed &= report(where.reached, std::string("reached: ") + where.text);
    return passed;
}

int run(const std::vector<std::string> &names)
{
    const char *weakened = std::getenv("SKUA_MODEL_WEAKEN");
    if (weakened && std::strcmp(weakened, "nothing") != 0)
        weaken(weakened);
    auto seed = static_cast<uint64_t>(number_from("SKUA_TEST_SEED", std::random_device()()));
    long double effort =
        number_from("SKUA_MODEL_EFFORT", number_from("SKUA_TEST_LONG", 0) > 0 ? long_effort : 1);
    std::printf("# SKUA_TEST_SEED=%" PRIu64 "\n", seed);

    bool passed = true;
    for (const plan &entry : plans_named(names)) {
        auto runs = static_cast<uint64_t>(entry.runs * effort);
        passed &= report(explore(entry, std::max<uint64_t>(runs, 1), seed), entry.name);
        if (weakened && !passed)
            break;
    }
    if (passed && names.empty() && !weakened)
        passed = report_goals();
    std::printf("1..%d\n", test_count);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

} // namespace

bool enlist(const plan &entry)
{
    if (entry.threads > max_threads) {
        std::fprintf(stderr, "%s has more than %u threads\n", entry.name, max_threads);
        std::exit(usage_error);
    }
    plans().push_back(entry);
    return true;
}

site *enlist(const site &entry)
{
    /* A header's inline function is one place, however many files compile it. */
    for (site &known : sites())
        if (known.line == entry.line && known.strength == entry.strength &&
            !std::strcmp(known.file, entry.file) && !std::strcmp(known.text, entry.text))
            return &known;
    return &sites().emplace_back(entry);
}

void reach(site &goal)
{
    goal.reached = true;
}

} // namespace model

int main(int argc, char **argv)
{
    std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments != std::vector<std::string>{"--weakenings"})
        return model::run(arguments);
    for (const auto &each : model::weakenings())
        std::puts(each.first.c_str());
    return EXIT_SUCCESS;
}
