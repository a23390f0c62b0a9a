#include "engine/loader/image.h"

#include "engine/io/file.h"
#include "engine/memory/shared.h"

struct image *image_hold(struct image *image)
{
    if (image)
        image->references++;
    return image;
}

void image_release(struct image *image)
{
    if (!image || --image->references > 0)
        return;
    file_release(image->file);
    shared_free(image->path);
    shared_free(image);
}
