// Threads that fill maps of strings and vectors, and hand them to the main thread to free.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

using table = std::map<std::string, std::vector<int>>;

static void fill(table *words, int seed)
{
    for (int i = 0; i < 20000; i++) {
        std::string key = "a rather long key, number " + std::to_string((i * 7919 + seed) % 3000);

        (*words)[key].push_back(i);
    }
}

int main(int argc, char **argv)
{
    size_t total = 0;

    for (long round = argc > 1 ? strtol(argv[1], nullptr, 10) : 1; round > 0; round--) {
        std::vector<std::unique_ptr<table>> tables;
        std::vector<std::thread> threads;

        for (int i = 0; i < 4; i++) {
            tables.push_back(std::make_unique<table>());
            threads.emplace_back(fill, tables.back().get(), i);
        }
        for (std::thread &thread : threads)
            thread.join();
        total += tables[0]->size();
    }
    printf("%zu\n", total);
}
