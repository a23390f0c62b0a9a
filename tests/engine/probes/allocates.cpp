// Every way to take and give a block. The region "all" makes 16 allocations of 20,326 bytes in all,
// and holds 15,000 at its peak.
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <new>
#include <steady.h>

static void *kept(void *block)
{
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}

struct alignas(128) wide {
    char bytes[256];
};

static void use_c()
{
    void *aligned = nullptr, *grown = kept(malloc(100));

    grown = kept(realloc(grown, 10000));
    free(kept(calloc(50, 100)));
    free(grown);
    free(kept(realloc(kept(nullptr), 30)));
    free(kept(reallocarray(kept(nullptr), 7, 10)));
    free(kept(aligned_alloc(64, 128)));
    free(kept(memalign(32, 40)));
    free(kept(valloc(4000)));
    free(kept(strdup(static_cast<char *>(kept(const_cast<char *>("123456789"))))));
    if (posix_memalign(&aligned, 256, 300) == 0)
        free(kept(aligned));
    free(kept(nullptr));
    free(kept(malloc(reinterpret_cast<size_t>(kept(reinterpret_cast<void *>(1UL << 62))))));
}

static void use_cpp()
{
    char place[8];

    delete static_cast<long *>(kept(new long));
    delete[] static_cast<char *>(kept(new char[120]));
    delete static_cast<long *>(kept(new (std::nothrow) long));
    delete static_cast<wide *>(kept(new wide));
    delete[] static_cast<wide *>(kept(new wide[1]));
    free(kept(malloc(0))); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
    kept(new (place) long);
}

int main()
{
    void *before = kept(malloc(1 << 20));

    steady_region_begin("all");
    use_c();
    free(before);
    use_cpp();
    steady_region_end("all");
}
