/* libforgeblas: rocBLAS's GEMM and TRSM functions under their own names and ABI, plus plans and
 * backend-neutral device calls. It is not AMD's library.
 *
 * A program that includes rocBLAS's own header first may include this one too: it then adds only
 * the forgeblas_* calls. */
#ifndef FORGEBLAS_FORGEBLAS_H
#define FORGEBLAS_FORGEBLAS_H

#ifndef ROCBLAS_H
#include "gemm.h"
#include "handle.h"
#include "trsm.h"
#endif

#include "device.h"
#include "plan.h"

#endif
