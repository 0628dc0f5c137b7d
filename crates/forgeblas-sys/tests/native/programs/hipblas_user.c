/* Calls every GEMM and TRSM function of hipBLAS, in whichever interface its header offers, and then
 * makes calls that must be refused. It knows nothing of forgeblas, but its memory suits the cpu
 * backend only. All sizes and strides differ, so that no two arguments can be swapped unseen. */
#include <hipblas/hipblas.h>

#include <complex.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum Kind { F16, BF16, F32, F64, C32, C64, I8, I32 };

#if defined(HIPBLAS_V2) || hipblasVersionMajor >= 3
typedef hipDataType Type;
typedef hipblasComputeType_t Compute;
static const Type types[] = {HIP_R_16F, HIP_R_16BF, HIP_R_32F, HIP_R_64F,
                             HIP_C_32F, HIP_C_64F,  HIP_R_8I,  HIP_R_32I};
static const Compute computes[] = {[F16] = HIPBLAS_COMPUTE_16F, [F32] = HIPBLAS_COMPUTE_32F,
                                   [F64] = HIPBLAS_COMPUTE_64F, [C32] = HIPBLAS_COMPUTE_32F,
                                   [C64] = HIPBLAS_COMPUTE_64F, [I32] = HIPBLAS_COMPUTE_32I};
static const int f32_of_the_other_interface = 151;
#else
typedef hipblasDatatype_t Type, Compute;
static const Type types[] = {HIPBLAS_R_16F, HIPBLAS_R_16B, HIPBLAS_R_32F, HIPBLAS_R_64F,
                             HIPBLAS_C_32F, HIPBLAS_C_64F, HIPBLAS_R_8I,  HIPBLAS_R_32I};
static const Type* const computes = types;
static const int f32_of_the_other_interface = 0;
#endif

enum {
    M = 2,
    N = 3,
    K = 4,
    LDA = 5,
    LDB = 6,
    LDC = 7,
    STRIDE_A = 20,
    STRIDE_B = 22,
    STRIDE_C = 24
};
enum { BATCH = 2, ROOM = BATCH * STRIDE_C };

/* A batch of matrices, and the numbers that it should hold after a call. */
typedef struct {
    enum Kind kind;
    double complex memory[ROOM], due[ROOM];
    void* each[BATCH];
} Matrices;

static Matrices a, b, c, alpha, beta;
static hipblasHandle_t handle;
static int calls;

/* The bytes of a small whole number, which every kind holds exactly. Returns how many there are. */
static size_t encode(enum Kind kind, double complex value, void* to) {
    static const size_t sizes[] = {2, 2, 4, 8, 8, 16, 1, 4};
    /* Adding 0 makes both zeros alike. */
    const double wide[] = {creal(value) + 0.0, cimag(value) + 0.0};
    const float single[] = {(float)wide[0], (float)wide[1]};
    const int32_t whole = (int32_t)wide[0];
    uint32_t bits;
    memcpy(&bits, single, sizeof bits);
    const uint16_t top = bits >> 16;
    const uint16_t half = whole ? (top & 0x8000) | (((bits & 0x7fffffff) >> 13) - (112 << 10)) : 0;
    const void* const forms[] = {&half, &top, single, wide, single, wide, &whole, &whole};
    memcpy(to, forms[kind], sizes[kind]);
    return sizes[kind];
}

static void store(Matrices* x, int stride) {
    char* at = (char*)x->memory;
    for (int i = 0; i < ROOM; ++i) {
        if (i == 0 || i == stride) {
            x->each[i / stride] = at;
        }
        at += encode(x->kind, x->due[i], at);
    }
}

/* No number is 0, and the first is 1 or 1 + i. */
static void fill(Matrices* x, enum Kind kind, int stride, int period) {
    x->kind = kind;
    for (int i = 0; i < ROOM; ++i) {
        const double re = 1 + i % period, im = kind == C32 || kind == C64 ? 1 + i % 2 : 0;
        x->due[i] = re + im * I;
    }
    store(x, stride);
}

/* C = alpha A^H B + beta C */
static void prepare_gemm(enum Kind input, enum Kind output, enum Kind compute, int count) {
    fill(&a, input, STRIDE_A, 3);
    fill(&b, input, STRIDE_B, 4);
    fill(&c, output, STRIDE_C, 5);
    fill(&alpha, compute, 1, 1);
    fill(&beta, compute, 1, 1);
    beta.due[0] = 3;
    store(&beta, 1);
    for (int i = 0; i < count * M * N; ++i) {
        const int row = i % M, column = i / M % N, entry = i / M / N;
        double complex* result = &c.due[entry * STRIDE_C + column * LDC + row];
        *result *= beta.due[0];
        for (int k = 0; k < K; ++k) {
            const double complex left = a.due[entry * STRIDE_A + row * LDA + k];
            *result += alpha.due[0] * (2 * creal(left) - left) *
                       b.due[entry * STRIDE_B + column * LDB + k];
        }
    }
}

/* X A = alpha C, for the upper triangle of A with ones on its diagonal. X replaces C. */
static void prepare_trsm(enum Kind kind, int count) {
    prepare_gemm(kind, kind, kind, 0);
    for (int i = 0; i < count * M * N; ++i) {
        const int column = i / M % N, entry = i / M / N, first = entry * STRIDE_C + i % M;
        c.due[first + column * LDC] *= alpha.due[0];
        for (int k = 0; k < column; ++k) {
            c.due[first + column * LDC] -=
                c.due[first + k * LDC] * a.due[entry * STRIDE_A + column * LDA + k];
        }
    }
}

static void expect(bool holds, const char* what) {
    if (!holds) {
        printf("wrong: %s\n", what);
        exit(1);
    }
}

static void check_result(hipblasStatus_t status, const char* call) {
    const char* at = (const char*)c.memory;
    for (int i = 0; i < ROOM; ++i) {
        char due[16];
        const size_t size = encode(c.kind, c.due[i], due);
        expect(status == HIPBLAS_STATUS_SUCCESS && memcmp(at, due, size) == 0, call);
        at += size;
    }
    ++calls;
}

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-multi-level-*): these serve every type */
/* clang-format off */
#define EXPECT(condition) expect(condition, #condition)
#define ALL(x) ((void*)x.memory)
#define EACH(x) ((void*)x.each)
#define GEMM_START handle, HIPBLAS_OP_C, HIPBLAS_OP_N, M, N, K, ALL(alpha)
#define TRSM_START                                                                                 \
    handle, HIPBLAS_SIDE_RIGHT, HIPBLAS_FILL_MODE_UPPER, HIPBLAS_OP_N, HIPBLAS_DIAG_UNIT, M, N,    \
    ALL(alpha)
#define GEMM(count, name, ...)                                                                     \
    prepare_gemm(input, output, compute, count);                                                   \
    check_result(name(GEMM_START, __VA_ARGS__), #name);
#define TRSM(count, name, ...)                                                                     \
    prepare_trsm(input, count);                                                                    \
    check_result(name(TRSM_START, __VA_ARGS__), #name);

#define GEMMS(name, suffix)                                                                        \
    GEMM(1, name##suffix, ALL(a), LDA, ALL(b), LDB, ALL(beta), ALL(c), LDC)                        \
    GEMM(BATCH, name##Batched##suffix, EACH(a), LDA, EACH(b), LDB, ALL(beta), EACH(c), LDC, BATCH) \
    GEMM(BATCH, name##StridedBatched##suffix, ALL(a), LDA, STRIDE_A, ALL(b), LDB, STRIDE_B,        \
         ALL(beta), ALL(c), LDC, STRIDE_C, BATCH)
#define TRSMS(name, suffix)                                                                        \
    TRSM(1, name##suffix, ALL(a), LDA, ALL(c), LDC)                                                \
    TRSM(BATCH, name##Batched##suffix, EACH(a), LDA, EACH(c), LDC, BATCH)                          \
    TRSM(BATCH, name##StridedBatched##suffix, ALL(a), LDA, STRIDE_A, ALL(c), LDC, STRIDE_C, BATCH)
#define GEMMS_EX(suffix, ...)                                                                      \
    GEMM(1, hipblasGemmEx##suffix, ALL(a), types[input], LDA, ALL(b), types[input], LDB,           \
         ALL(beta), ALL(c), types[output], LDC, computes[compute], __VA_ARGS__)                    \
    GEMM(BATCH, hipblasGemmBatchedEx##suffix, EACH(a), types[input], LDA,                          \
         EACH(b), types[input], LDB, ALL(beta), EACH(c), types[output], LDC,                       \
         BATCH, computes[compute], __VA_ARGS__)                                                    \
    GEMM(BATCH, hipblasGemmStridedBatchedEx##suffix, ALL(a), types[input], LDA, STRIDE_A,          \
         ALL(b), types[input], LDB, STRIDE_B, ALL(beta), ALL(c), types[output], LDC, STRIDE_C,     \
         BATCH, computes[compute], __VA_ARGS__)

static void call_ex(enum Kind input, enum Kind output, enum Kind compute) {
    GEMMS_EX(, HIPBLAS_GEMM_DEFAULT)
    GEMMS_EX(_64, HIPBLAS_GEMM_DEFAULT)
    GEMMS_EX(WithFlags, HIPBLAS_GEMM_DEFAULT, HIPBLAS_GEMM_FLAGS_USE_CU_EFFICIENCY)
    GEMMS_EX(WithFlags_64, HIPBLAS_GEMM_DEFAULT, HIPBLAS_GEMM_FLAGS_NONE)
}

#define CALL_TYPED(X, kind) {                                                                      \
    const enum Kind input = kind, output = kind, compute = kind;                                   \
    GEMMS(hipblas##X##gemm, )                                                                      \
    GEMMS(hipblas##X##gemm, _64)                                                                   \
    TRSMS(hipblas##X##trsm, )                                                                      \
    TRSMS(hipblas##X##trsm, _64)                                                                   \
    TRSM(1, hipblasTrsmEx, ALL(a), LDA, ALL(c), LDC, NULL, 0, types[kind])                         \
    TRSM(BATCH, hipblasTrsmBatchedEx, EACH(a), LDA, EACH(c), LDC, BATCH, NULL, 0, types[kind])     \
    TRSM(BATCH, hipblasTrsmStridedBatchedEx, ALL(a), LDA, STRIDE_A, ALL(c), LDC, STRIDE_C, BATCH,  \
         NULL, 0, 0, types[kind])                                                                  \
    call_ex(kind, kind, kind);                                                                     \
}

static void call_everything(void) {
    CALL_TYPED(S, F32)
    CALL_TYPED(D, F64)
    CALL_TYPED(C, C32)
    CALL_TYPED(Z, C64)
    const enum Kind input = F16, output = F16, compute = F16;
    GEMMS(hipblasHgemm, )
    GEMMS(hipblasHgemm, _64)
    call_ex(F16, F16, F16);
    call_ex(F16, F16, F32);
    call_ex(F16, F32, F32);
    call_ex(BF16, BF16, F32);
    call_ex(BF16, F32, F32);
    call_ex(I8, I32, I32);
}
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses,bugprone-multi-level-*) */

static void use_the_settings_and_copies(void) {
    hipblasPointerMode_t pointers;
    hipblasAtomicsMode_t atomics;
    hipblasMath_t math;
    hipStream_t stream;
    EXPECT(!hipblasSetPointerMode(handle, HIPBLAS_POINTER_MODE_DEVICE));
    EXPECT(!hipblasSetAtomicsMode(handle, HIPBLAS_ATOMICS_NOT_ALLOWED));
    EXPECT(!hipblasSetMathMode(handle, HIPBLAS_XF32_XDL_MATH));
    EXPECT(!hipblasSetStream(handle, (hipStream_t)&stream));
    EXPECT(!hipblasGetPointerMode(handle, &pointers) && pointers == HIPBLAS_POINTER_MODE_DEVICE);
    EXPECT(!hipblasGetAtomicsMode(handle, &atomics) && atomics == HIPBLAS_ATOMICS_NOT_ALLOWED);
    EXPECT(!hipblasGetMathMode(handle, &math) && math == HIPBLAS_XF32_XDL_MATH);
    EXPECT(!hipblasGetStream(handle, &stream) && stream == (hipStream_t)&stream);
    EXPECT(!hipblasSetStream(handle, NULL));

    char there[] = "......", back[] = "......";
    EXPECT(!hipblasSetVector(2, 1, "a-b", 2, there, 1));
    EXPECT(!hipblasSetMatrixAsync(1, 2, 2, "cd--ef", 2, there + 2, 1, NULL));
    EXPECT(!hipblasGetVectorAsync(2, 1, there, 5, back, 1, NULL));
    EXPECT(!hipblasGetMatrix(2, 2, 1, there, 3, back + 2, 2));
    EXPECT(strcmp(there, "abcdef") == 0 && strcmp(back, "afabde") == 0);
}

static void show(const char* what, hipblasStatus_t status) {
    printf("%s: %s\n", what, hipblasStatusToString(status) + strlen("HIPBLAS_STATUS_"));
}

static hipblasStatus_t gemm_ex(Type type, Compute compute, int algo, int flags) {
    return hipblasGemmExWithFlags(GEMM_START, ALL(a), type, LDA, ALL(b), type, LDB, ALL(beta),
                                  ALL(c), type, LDC, compute, algo, flags);
}

static hipblasStatus_t trsm(hipblasHandle_t on, int side, int op, int ldb, float* sides) {
    return hipblasStrsm(on, side, HIPBLAS_FILL_MODE_UPPER, op, HIPBLAS_DIAG_UNIT, M, N, ALL(alpha),
                        ALL(a), LDA, sides, ldb);
}

static void show_refusals(void) {
    const int left = HIPBLAS_SIDE_LEFT, none = HIPBLAS_OP_N, algo = HIPBLAS_GEMM_DEFAULT;
    const int other = f32_of_the_other_interface;
    show("nowhere to put a handle", hipblasCreate(NULL));
    show("null handle", trsm(NULL, left, none, LDC, ALL(c)));
    show("null matrix", trsm(handle, left, none, LDC, NULL));
    show("short columns", trsm(handle, left, none, 1, ALL(c)));
    show("both sides", trsm(handle, HIPBLAS_SIDE_BOTH, none, LDC, ALL(c)));
    show("cuBLAS's transpose", trsm(handle, left, 0, LDC, ALL(c)));
    show("cuBLAS's math", hipblasSetMathMode(handle, HIPBLAS_TF32_TENSOR_OP_MATH));
    show("third pointer mode", hipblasSetPointerMode(handle, (hipblasPointerMode_t)2));
    show("rocBLAS's algorithm", gemm_ex(types[F32], computes[F32], 0, 0));
    show("unknown flag", gemm_ex(types[F32], computes[F32], algo, 1));
    show("types that do not go together", gemm_ex(types[F32], computes[F64], algo, 0));
    show("the other interface's type", gemm_ex((Type)other, computes[F32], algo, 0));
}

int main(void) {
    EXPECT(!hipblasCreate(&handle));
    call_everything();
    use_the_settings_and_copies();
    call_everything();
    printf("%d right answers\n", calls);
    show_refusals();
    return hipblasDestroy(handle);
}
