// Prints the core's peak rate of multiply-adds a second for each word of input: of bytes for "bytes", else of float32.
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

// Without a dot product, the sums stay in 16 bits and are never widened, which no real product can match.
static double burst_of_bytes() {
    constexpr int chains = 12, steps = 1000000;
    vector sums[chains] = {}, a = {}, product;
    const auto start = std::clock();
    for (int i = 0; i < steps; i++)
#pragma GCC unroll 12
        for (auto& sum : sums)
#if defined(__AVX512VNNI__)
            asm volatile("vpdpbusd %2, %2, %0" : "+v"(sum), "=v"(product) : "v"(a));
#elif defined(__x86_64__)
            asm volatile("vpmaddubsw %2, %2, %1; vpaddw %1, %0, %0" : "+v"(sum), "=&v"(product) : "v"(a));
#elif defined(__ARM_FEATURE_DOTPROD)
            asm volatile("sdot %0.4s, %2.16b, %2.16b" : "+w"(sum), "=w"(product) : "w"(a));
#else
            asm volatile("smlal %0.8h, %2.8b, %2.8b; smlal2 %0.8h, %2.16b, %2.16b" : "+w"(sum), "=w"(product) : "w"(a));
#endif
    return 4.0 * chains * lanes * steps * CLOCKS_PER_SEC / (std::clock() - start);
}

int main() {
    for (std::string word; std::cin >> word;) {
        const auto rate = word == "bytes" ? burst_of_bytes : burst;
        std::cout << std::max({rate(), rate(), rate()}) << std::endl;
    }
}
