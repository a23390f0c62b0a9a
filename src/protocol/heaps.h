/* The allocators that heap events follow, and the runtimes that go around them. */
#pragma once

/* How a function takes and gives blocks, by the best known of its kind. */
enum allocator {
    ALLOCATOR_NONE,
    ALLOCATOR_MALLOC,         /* (bytes) */
    ALLOCATOR_MEMALIGN,       /* (anything, bytes) */
    ALLOCATOR_CALLOC,         /* (count, bytes) */
    ALLOCATOR_HEAP_CALLOC,    /* (anything, count, bytes) */
    ALLOCATOR_POSIX_MEMALIGN, /* (&block, anything, bytes) */
    ALLOCATOR_REALLOC,        /* (block, bytes) */
    ALLOCATOR_REALLOCARRAY,   /* (block, count, bytes) */
    ALLOCATOR_HEAP_REALLOC,   /* (anything, block, bytes) */
    ALLOCATOR_STRDUP,         /* gives a string */
    ALLOCATOR_FREE,           /* (block) */
};

/* Each has a symbol by which it is known, its name, and what makes it use malloc. Those up to Go
 * leave so little to malloc that its figures would mean nothing. */
// clang-format off
#define OWN_HEAPS(ROW) \
    ROW(STRIPPED, "", "a program whose allocator has no symbols", "") \
    ROW(GO, "runtime.mallocgc", "Go", "") \
    ROW(JAVA, "JNI_CreateJavaVM", "Java", "") \
    ROW(V8, "_ZN2v87Isolate10InitializeEPS0_RKNS0_12CreateParamsE", "V8", "") \
    ROW(DOTNET, "coreclr_initialize", ".NET", "") \
    ROW(MONO, "mono_jit_init", "Mono", "") \
    ROW(PYTHON, "PyObject_Malloc", "Python", "PYTHONMALLOC=malloc") \
    ROW(PHP, "_emalloc", "PHP", "USE_ZEND_ALLOC=0") \
    ROW(RUBY, "rb_gc_start", "Ruby", "") \
    ROW(PERL, "Perl_sv_setsv_flags", "Perl", "") \
    ROW(LUAJIT, "luaJIT_setmode", "LuaJIT", "") \
    ROW(OCAML, "caml_alloc_shr", "OCaml", "") \
    ROW(HASKELL, "hs_init", "Haskell", "") \
    ROW(ERLANG, "enif_alloc", "Erlang", "") \
    ROW(JULIA, "ijl_gc_collect", "Julia", "") \
    ROW(GCC, "_Z18ggc_internal_allocmPFvPvEmm", "GCC", "") \
    ROW(BOEHM, "GC_malloc", "the Boehm collector", "")

enum own_heap {
    OWN_HEAP_NONE,
#define OWN_HEAP_ID(id, symbol, name, way_out) OWN_HEAP_##id,
    OWN_HEAPS(OWN_HEAP_ID)
    OWN_HEAP_COUNT
};
// clang-format on
