// Memory in three dimensions, as one slice after another.

#include "stand_in.h"

typedef struct {
    size_t width, rows, slices;
} Extent;

typedef struct {
    char* start;
    size_t pitch, width, rows;
} Volume;

typedef struct {
    void* array;
    size_t x, y, z;
    Volume volume;
} Corner;

struct VolumeCopy {
    Corner from, to;
    Extent extent;
    int kind;
};

static char* slice_at(Corner corner, size_t slice) {
    const Volume volume = corner.volume;
    return volume.start + ((corner.z + slice) * volume.rows + corner.y) * volume.pitch + corner.x;
}

EXPORT Status hipMalloc3D(Volume* volume, Extent extent) {
    REQUIRE(volume != NULL, invalid_value);
    size_t rows = 0;
    REQUIRE(!__builtin_mul_overflow(extent.rows, extent.slices, &rows), out_of_memory);
    *volume = (Volume){.width = extent.width, .rows = extent.rows};
    return hipMallocPitch((void**)&volume->start, &volume->pitch, extent.width, rows);
}

Status hipMemcpy3DAsync(const VolumeCopy* copy, Stream* stream) {
    REQUIRE(copy != NULL, invalid_value);
    if (copy->from.array != NULL || copy->to.array != NULL) {
        return unmodelled("a copy to or from an array");
    }
    REQUIRE(copy->from.volume.start != NULL && copy->to.volume.start != NULL, invalid_value);
    for (size_t slice = 0; slice < copy->extent.slices; slice++) {
        TRY(hipMemcpy2DAsync(slice_at(copy->to, slice), copy->to.volume.pitch,
                             slice_at(copy->from, slice), copy->from.volume.pitch,
                             copy->extent.width, copy->extent.rows, copy->kind, stream));
    }
    return done(success);
}
PER_THREAD(hipMemcpy3DAsync);

EXPORT Status hipMemcpy3D(const VolumeCopy* copy) {
    return hipMemcpy3DAsync(copy, NULL);
}
PER_THREAD(hipMemcpy3D);

EXPORT Status hipMemset3DAsync(Volume volume, int byte, Extent extent, Stream* stream) {
    for (size_t slice = 0; slice < extent.slices; slice++) {
        TRY(fill(slice_at((Corner){.volume = volume}, slice), volume.pitch, (uint8_t)byte, 1,
                 extent.width, extent.rows, stream));
    }
    return done(success);
}
PER_THREAD(hipMemset3DAsync);

EXPORT Status hipMemset3D(Volume volume, int byte, Extent extent) {
    return hipMemset3DAsync(volume, byte, extent, NULL);
}
PER_THREAD(hipMemset3D);
