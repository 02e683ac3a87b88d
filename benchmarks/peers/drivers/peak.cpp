// Prints the core's peak rate of float32 multiply-adds a second, for each word of input.
#include <algorithm>
#include <ctime>
#include <iostream>
#include <string>

#if defined(__AVX512F__)
constexpr int lanes = 16;
#elif defined(__AVX__)
constexpr int lanes = 8;
#else
constexpr int lanes = 4;
#endif
typedef float vector __attribute__((vector_size(4 * lanes)));

static volatile float seed = 0.5f, sink;

// Twelve independent chains hide the latency of a multiply-add.
static double burst() {
    constexpr int chains = 12, steps = 2000000;
    const vector factor = vector{} + seed;
    vector sums[chains];
    for (auto& sum : sums) sum = vector{} + seed;
    const auto start = std::clock();
    for (int i = 0; i < steps; i++)
        for (auto& sum : sums) sum = sum * factor + factor;
    for (auto& sum : sums)
        for (int lane = 0; lane < lanes; lane++) sink = sum[lane];
    return double(chains) * lanes * steps * CLOCKS_PER_SEC / (std::clock() - start);
}

int main() {
    for (std::string word; std::cin >> word;) std::cout << std::max({burst(), burst(), burst()}) << std::endl;
}
