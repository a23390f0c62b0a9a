#include "engine/probes/stacks/parking.h"

#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"

struct parking {
    uint32_t image;
    bool has_graph;
    size_t thread_count;
    struct list stacks;
};

static RUN_SHARED struct shared_map parkings, parked;

struct parking *parking_join(uint32_t image, bool has_graph)
{
    struct parking *parking = shared_map_find(&parkings, image, has_graph);

    if (!parking) {
        parking = shared_alloc(sizeof *parking);
        *parking = (struct parking){.image = image, .has_graph = has_graph};
        shared_map_set(&parkings, image, has_graph, parking);
    }
    parking->thread_count++;
    return parking;
}

void parking_leave(struct parking *parking)
{
    if (--parking->thread_count)
        return;
    LIST_FOR_EACH(struct call_stack, stack, &parking->stacks, in_parking) {
        parking_remove(parking, stack);
        call_stack_free(stack);
    }
    shared_map_set(&parkings, parking->image, parking->has_graph, NULL);
    shared_free(parking);
}

struct call_stack *parking_find(const struct parking *parking, uint64_t key)
{
    return shared_map_find(&parked, (uintptr_t)parking, key);
}

void parking_remove(struct parking *parking, struct call_stack *stack)
{
    for (size_t i = 0; i < MOST_STACK_KEYS && stack->keys[i]; i++) {
        shared_map_set(&parked, (uintptr_t)parking, stack->keys[i], NULL);
        stack->keys[i] = 0;
    }
    list_remove(&stack->in_parking);
}

/* A switch that is built on setjmp and longjmp goes on a few frames below the top. */
static void choose_keys(struct call_stack *stack, uint64_t height)
{
    size_t count = 0;

    if (stack->home_key)
        stack->keys[count++] = stack->home_key;
    stack->keys[count++] = height;
    for (const struct call_frame *frame = stack->top;
         frame->height != HEIGHT_UNKNOWN && count < MOST_STACK_KEYS; frame -= frame->jumps + 1)
        stack->keys[count++] = frame->height + sizeof(guest_addr);
}

void parking_add(struct parking *parking, struct call_stack *stack, uint64_t height)
{
    if (stack->goroutine && functions[stack->top->function].leaves_goroutine)
        stack->keys[0] = stack->goroutine;
    else
        choose_keys(stack, height);
    for (size_t i = 0; i < MOST_STACK_KEYS && stack->keys[i]; i++) {
        struct call_stack *ended = parking_find(parking, stack->keys[i]);

        if (ended && ended != stack) {
            parking_remove(parking, ended);
            call_stack_free(ended);
        }
        shared_map_set(&parked, (uintptr_t)parking, stack->keys[i], stack);
    }
    list_append(&parking->stacks, &stack->in_parking);
}
